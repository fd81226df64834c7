"""Seasonal ARIMA forecasts whose trend fades, as in exponential smoothing with a damped trend.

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
    share_left = np.cumsum(_damped(response, period) ** 2) / np.cumsum(response[:horizon] ** 2)
    return _damped(mean, period), deviation[:horizon] * np.sqrt(share_left)


def _damped(path: Values, period: int) -> Values:
    """All but the last period of the path, with DAMPING ** k of its slope kept at step k.

    The slope is taken over the following period, so that the season is no part of it.
    """
    slopes = (path[period:] - path[:-period]) / period
    lost = slopes * (1 - DAMPING ** np.arange(len(slopes)))
    return path[:-period] - np.cumsum(lost)
