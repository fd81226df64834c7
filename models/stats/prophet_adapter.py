"""Prophet, fitted to each context."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import prophet_fast
import prophet_library
from per_window import FitError, PerWindow, Prediction, Window, gaussian
from prophet_library import Settings

from netts_protocol import ParameterError, Setup, Task, Unsupported
from netts_protocol.toolkit.levels import high_level

MOST_CHANGEPOINTS = 1000

Implementation = Callable[[Settings, Task, Window], Prediction]
_IMPLEMENTATIONS = {"fast": prophet_fast.forecast, "library": prophet_library.forecast}


class Prophet(PerWindow):
    def __init__(self, setup: Setup) -> None:
        params = dict(setup.params)
        implementation = params.pop("implementation")
        if implementation not in _IMPLEMENTATIONS:
            raise ParameterError(f"implementation is {implementation!r}. Use fast or library.")
        settings = Settings(setup.task.country, **params)
        _check(settings)
        logging.disable(logging.WARNING)  # The library logs several lines for each fit.
        super().__init__(setup, partial(_forecast, _IMPLEMENTATIONS[implementation], settings))


def _check(settings: Settings) -> None:
    if not 0 <= settings.n_changepoints <= MOST_CHANGEPOINTS:
        raise ParameterError(
            f"n_changepoints is {settings.n_changepoints}. Use 0 to {MOST_CHANGEPOINTS}."
        )
    for name in ("changepoint_prior_scale", "seasonality_prior_scale"):
        if not 0 < (scale := getattr(settings, name)) < math.inf:
            raise ParameterError(f"{name} is {scale}. Use a number above 0.")
    if settings.seasonality_mode not in ("additive", "multiplicative"):
        raise ParameterError(
            f"seasonality_mode is {settings.seasonality_mode!r}. Use additive or multiplicative."
        )
    try:
        settings.new_model()  # This also loads the calendars once, for all the workers.
    except (AttributeError, TypeError):
        raise Unsupported(
            f"Prophet has no holidays for the country {settings.country!r}."
            " Use an ISO 3166 code, such as CZ, or no country."
        ) from None


def _forecast(
    implementation: Implementation, settings: Settings, task: Task, window: Window
) -> Prediction:
    observed = window.values[~np.isnan(window.values)]
    if len(observed) < 2:
        raise FitError
    if observed.min() == observed.max():
        return gaussian(task, np.full(task.horizon, observed[0]), np.zeros(task.horizon))

    # Prophet divides by the largest value, and its optimiser stops before it sees a tiny swing.
    level = high_level(observed).item()
    if level:
        level -= 2 * np.ptp(observed)  # A multiplicative season needs values clear of 0.
    lowered = replace(window, values=window.values - level)
    return implementation(settings, task, lowered).raised_by(level)
