"""Seasonal ARIMA forecasts whose slope fades to the steady growth of their context, if it has any.

Two differences put a double root at 1, so the model carries its last slope on for ever. On noisy
series that slope is mostly the latest spike.
"""

import numpy as np
from banded_arima import Arima

from netts_protocol import Values

DAMPING = 0.95  # Chosen on the validation part of NetTS's series.


def damped_forecast(
    arima: Arima, coefficients: Values, values: Values, horizon: int
) -> tuple[Values, Values]:
    """The mean and the deviation of each step. With under two differences, they are the model's."""
    if arima.order[1] + arima.seasonal_order[1] < 2:
        return arima.forecast(coefficients, values, horizon)
    period = arima.period
    mean, deviation = arima.forecast(coefficients, values, horizon + period)
    # The trend that a future innovation starts fades too, which leaves less of its variance.
    response = arima.impulse_response(coefficients, horizon + period)
    damped_response = _damped(response, period, final_slope=0.0)
    share_left = np.cumsum(damped_response**2) / np.cumsum(response[:horizon] ** 2)
    return (
        _damped(mean, period, final_slope=_steady_slope(values, period)),
        deviation[:horizon] * np.sqrt(share_left),
    )


def _steady_slope(values: Values, period: int) -> float:
    """The median slope, times the share of the slopes' mean square that their mean explains."""
    slopes = _slopes(values, period)
    if not slopes.any():
        return 0.0
    scaled = slopes / np.abs(slopes).max()  # Squares of the raw values could overflow.
    return float(np.median(slopes) * scaled.mean() ** 2 / np.mean(scaled**2))


def _damped(path: Values, period: int, final_slope: float) -> Values:
    """All but the last period of the path, with its slope drawn step by step to the final one."""
    excess = _slopes(path, period) - final_slope
    return path[:-period] - np.cumsum(excess * (1 - DAMPING ** np.arange(len(excess))))


def _slopes(path: Values, period: int) -> Values:
    """The change for each step over the following period, in which the season has no part."""
    return (path[period:] - path[:-period]) / period
