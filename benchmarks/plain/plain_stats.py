"""statsmodels, Prophet and statsforecast, fitted to one window after another."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from model_call import PlainCall, Series, with_library
from periods import default_period

from netts_protocol import Setup, Values


def _each_window(forecast: Callable[[Values], Values]) -> PlainCall:
    return lambda series: np.array([forecast(context) for context in series.contexts])


def _sarima(setup: Setup) -> PlainCall:
    from sarima import Sarima

    library = Sarima(replace(setup, params=setup.params | {"solver": "statsmodels"}, threads=1))
    return lambda series: library.predict(series.batch(setup.task.horizon)).point


def _prophet(setup: Setup) -> PlainCall:
    from prophet_adapter import Prophet

    library = Prophet(replace(with_library(setup), threads=1))
    return lambda series: library.predict(series.batch(setup.task.horizon)).point


def _arima(setup: Setup) -> PlainCall:
    from statsforecast.models import AutoARIMA

    task = setup.task
    model = AutoARIMA(season_length=default_period(task), max_P=1, max_Q=1, approximation=None)
    return _each_window(lambda context: model.forecast(context, task.horizon)["mean"])


def _ets(setup: Setup) -> PlainCall:
    from statsforecast.models import AutoETS

    task = setup.task
    model = AutoETS(season_length=default_period(task))
    return _each_window(lambda context: model.forecast(context, task.horizon)["mean"])


def _var(setup: Setup) -> PlainCall:
    from statsmodels.tsa.api import VAR

    task, lags = setup.task, setup.params["lags"]

    def forecast(series: Series) -> Values:
        fitted = VAR(series.values[:, : series.origins[0]].T).fit(lags)
        return np.array([fitted.forecast(c.T[-lags:], task.horizon).T for c in series.contexts])

    return forecast


def start(setup: Setup) -> PlainCall:
    kinds = {"sarima": _sarima, "prophet": _prophet, "arima": _arima, "ets": _ets, "var": _var}
    return kinds[setup.model](setup)
