"""Two ways to fit a seasonal ARIMA model by its exact likelihood."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from banded_arima import Arima
from scipy.optimize import Bounds, minimize

from netts_protocol import Values

# Chosen on the validation part of NetTS's series.
MA_LIMIT = 0.95
SEASONAL_MA_LIMIT = 0.9

_AR_LIMIT = 5.0  # Partial autocorrelations stay within tanh(5) = 0.9999.
_LOSS_AT_A_UNIT_ROOT = 100.0  # Finite, so that the line search steps back instead of stopping.
_GRADIENT_STEP = 1e-7


@dataclass(frozen=True)
class _Search:
    """Where an MA term at a differenced lag starts, how far any may go, and when to stop.

    Differencing leaves a negative correlation at its own lag, so the start is negative.
    """

    ma_start: float
    ma_bound: float
    loss_tolerance: float
    gradient_tolerance: float


_FREE = _Search(ma_start=-0.7, ma_bound=np.inf, loss_tolerance=1e-8, gradient_tolerance=1e-4)
_BOUNDED = _Search(ma_start=-1.0, ma_bound=1.0, loss_tolerance=1e-6, gradient_tolerance=1e-3)


def exact_fit(arima: Arima, differences: Values) -> Values:
    """The coefficients of greatest likelihood.

    MA roots may cross the unit circle. Their mirror images give the same likelihood and
    forecasts, and the search is shorter without a wall where so many optima lie.
    """
    return _maximise(arima, differences, _FREE, lambda point: point)


def bounded_fit(arima: Arima, differences: Values) -> Values:
    """The most likely coefficients whose inverse MA roots are no larger than the limits.

    An MA root on the unit circle cancels a difference, so the model never forgets a spike.
    """
    _, ma, _, seasonal_ma = arima.parts

    def within_limits(point: Values) -> Values:
        for part, limit in ((ma, MA_LIMIT), (seasonal_ma, SEASONAL_MA_LIMIT)):
            # The roots lie on or outside the unit circle, and the powers move them outwards.
            negated = _from_partials([-value for value in point[part].tolist()])
            point[part] = [-value * limit**lag for lag, value in enumerate(negated, start=1)]
        return point

    return _maximise(arima, differences, _BOUNDED, within_limits)


def _maximise(
    arima: Arima, differences: Values, search: _Search, set_ma: Callable[[Values], Values]
) -> Values:
    """The best coefficients. `set_ma` turns the MA parts of a searched point into theirs."""
    ar, ma, seasonal_ar, seasonal_ma = arima.parts
    start = np.zeros(arima.coefficient_count)
    # Where differencing leaves nothing, all coefficients give the same forecast.
    if not len(start) or not differences.any():
        return start
    if arima.order[1]:
        start[ma][:1] = search.ma_start
    if arima.seasonal_order[1]:
        start[seasonal_ma][:1] = search.ma_start
    bounds = np.full(len(start), search.ma_bound)
    bounds[ar] = bounds[seasonal_ar] = _AR_LIMIT
    scaled = differences / np.abs(differences).max()
    probes = np.eye(len(start)) * _GRADIENT_STEP

    def coefficients(point: Values) -> Values:
        result = point.copy()
        for part in (ar, seasonal_ar):
            result[part] = _from_partials([math.tanh(value) for value in point[part].tolist()])
        return set_ma(result)

    def loss(point: Values) -> float:
        try:
            return -arima.log_likelihood(coefficients(point), scaled) / len(scaled)
        except np.linalg.LinAlgError:
            return _LOSS_AT_A_UNIT_ROOT

    def loss_and_gradient(point: Values) -> tuple[float, Values]:
        here = loss(point)
        nearby = np.array([loss(probe) for probe in point + probes])
        return here, (nearby - here) / _GRADIENT_STEP

    best = minimize(
        loss_and_gradient,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(-bounds, bounds),
        options={"ftol": search.loss_tolerance, "gtol": search.gradient_tolerance, "maxiter": 200},
    )
    return coefficients(best.x)


def _from_partials(partials: list[float]) -> list[float]:
    """The AR coefficients that have these partial autocorrelations."""
    result: list[float] = []
    for partial in partials:
        result = [a - partial * b for a, b in zip(result, result[::-1], strict=True)] + [partial]
    return result
