"""Seasonal ARIMA through statsmodels' `SARIMAX` with its defaults, as NetTS published it."""

import warnings
from dataclasses import replace

import numpy as np
from banded_arima import Arima
from per_window import Prediction, gaussian
from statsmodels.tsa.statespace.sarimax import SARIMAX

from netts_protocol import Task, Values
from netts_protocol.toolkit.levels import high_level

# The library keeps several covariance matrices of the state for every step.
LONGEST_HISTORY = 2000


def forecast(arima: Arima, task: Task, values: Values) -> Prediction:
    # The library's prior on the first values is centred on 0, with a deviation of only 1,000.
    level = high_level(values).item()

    def attempt(constrained: bool) -> Prediction:
        model = SARIMAX(
            values - level,
            order=arima.order,
            seasonal_order=(*arima.seasonal_order, arima.period if arima.period > 1 else 0),
            enforce_stationarity=constrained,
            enforce_invertibility=constrained,
        )
        result = model.fit(disp=False).get_forecast(task.horizon)
        return gaussian(task, result.predicted_mean + level, np.sqrt(result.var_pred_mean.clip(0)))

    with warnings.catch_warnings(action="ignore"):
        try:
            return attempt(constrained=True)
        except np.linalg.LinAlgError:
            return replace(attempt(constrained=False), status="fallback")
