"""Seasonal ARIMA, fitted to each context."""

from collections.abc import Callable
from functools import partial
from typing import Any

from banded_arima import Arima
from per_window import FitError, PerWindow, Prediction, Window, gaussian
from periods import default_period
from sarima_damping import damped_forecast
from sarima_fits import bounded_fit, exact_fit

from netts_protocol import ParameterError, Setup, Task, Unsupported, Values

LONGEST_LAG = 400
_ORDER_LIMITS = {"order": (24, 2, 24), "seasonal_order": (4, 2, 4)}

Solver = Callable[[Arima, Task, Values], Prediction]


class Sarima(PerWindow):
    def __init__(self, setup: Setup) -> None:
        arima, task = _arima(setup), setup.task
        if task.context is not None and task.context < arima.shortest_context:
            raise Unsupported(
                f"these orders need a context of {arima.shortest_context}, not {task.context}"
            )
        solver: Solver
        match setup.params["solver"]:
            case "damped":
                solver = damped
            case "banded":
                solver = banded
            case "statsmodels":
                import sarima_library  # It takes a second to import.

                solver = sarima_library.forecast
                if task.context is None:
                    self.lookback = task.usual_lookback or sarima_library.LONGEST_HISTORY
            case other:
                raise ParameterError(f"solver is {other!r}. Use damped, banded or statsmodels.")
        self.parameter_count = arima.coefficient_count + 1
        super().__init__(setup, partial(_forecast, solver, arima))


def _arima(setup: Setup) -> Arima:
    order, seasonal_order = (_order(name, setup.params[name]) for name in _ORDER_LIMITS)
    period = setup.params["period"] or default_period(setup.task)
    if not 1 <= period <= LONGEST_LAG:
        raise ParameterError(
            f"period is {period}. Use 2 to {LONGEST_LAG}, 1 for no seasonal part,"
            " or 0 to choose it from the task."
        )
    if period == 1:
        return Arima(order, (0, 0, 0), period)
    lag = max(short + long * period for short, long in zip(order, seasonal_order, strict=True))
    if lag > LONGEST_LAG:
        raise ParameterError(
            f"these orders at period {period} reach back {lag} steps, and the limit is"
            f" {LONGEST_LAG}. Lower seasonal_order or period."
        )
    if setup.params["solver"] == "statsmodels" and any(
        long and short >= period
        for short, long in zip(order[::2], seasonal_order[::2], strict=True)
    ):
        raise ParameterError(
            f"statsmodels refuses an order that reaches the period, {period}."
            " Lower order, or use another solver."
        )
    return Arima(order, seasonal_order, period)


def _order(name: str, value: list[Any]) -> tuple[int, ...]:
    limits = _ORDER_LIMITS[name]
    if len(value) != len(limits) or not all(
        type(number) is int and 0 <= number <= limit
        for number, limit in zip(value, limits, strict=True)
    ):
        raise ParameterError(
            f"{name} is {value}. Use three whole numbers (AR, differences, MA)"
            f" from [0, 0, 0] to {list(limits)}."
        )
    return tuple(value)


def _forecast(solver: Solver, arima: Arima, task: Task, window: Window) -> Prediction:
    if len(window.values) < arima.shortest_context:
        raise FitError
    return solver(arima, task, window.values)


def damped(arima: Arima, task: Task, values: Values) -> Prediction:
    coefficients = bounded_fit(arima, arima.difference(values))
    return gaussian(task, *damped_forecast(arima, coefficients, values, task.horizon))


def banded(arima: Arima, task: Task, values: Values) -> Prediction:
    coefficients = exact_fit(arima, arima.difference(values))
    return gaussian(task, *arima.forecast(coefficients, values, task.horizon))
