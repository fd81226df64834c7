"""Forecast a batch with a model that is fitted to each window alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from netts_protocol import Batch, Forecast, Setup, Task, Values
from netts_protocol.toolkit.naive import seasonal_naive
from netts_protocol.toolkit.worker_pool import start_workers


class FitError(Exception):
    """The model cannot be fitted to this window."""


@dataclass(frozen=True)
class Window:
    """One context. `times` and each row of `covariates` span the context and the horizon."""

    values: Values
    times: NDArray[np.datetime64]
    covariates: Values


@dataclass(frozen=True)
class Prediction:
    """One window's forecast. `quantiles` has a row for each of the task's levels."""

    point: Values
    quantiles: Values
    status: str = "ok"

    def raised_by(self, level: float) -> "Prediction":
        return replace(self, point=self.point + level, quantiles=self.quantiles + level)


Method = Callable[[Task, Window], Prediction]


class PerWindow:
    """An adapter that gives each window to `method` in a worker, and falls back where it fails."""

    def __init__(self, setup: Setup, method: Method) -> None:
        self._forecast = partial(_forecast_or_fall_back, method, setup.task)
        self._threads = setup.threads
        self._pool = start_workers(setup.threads)

    def predict(self, batch: Batch) -> Forecast:
        times = np.hstack([batch.times, batch.future_times])
        covariates = batch.future_covariates
        if covariates is None:
            covariates = np.empty((len(times), 0, times.shape[1]))
        windows = map(Window, batch.values, times, covariates)
        # Fits vary in length, so small chunks keep every worker busy to the end.
        chunk = max(1, min(16, len(times) // (16 * self._threads)))
        predictions = list(self._pool.map(self._forecast, windows, chunksize=chunk))
        return Forecast(
            np.stack([prediction.point for prediction in predictions]),
            np.stack([prediction.quantiles for prediction in predictions]),
            [prediction.status for prediction in predictions],
        )


def gaussian(task: Task, mean: Values, deviation: Values) -> Prediction:
    scores = [NormalDist().inv_cdf(level) for level in task.quantile_levels]
    return Prediction(mean, mean + np.outer(scores, deviation))


def _forecast_or_fall_back(method: Method, task: Task, window: Window) -> Prediction:
    try:
        prediction = method(task, window)
        if np.isfinite(prediction.point).all() and np.isfinite(prediction.quantiles).all():
            return prediction
    except (FitError, np.linalg.LinAlgError):
        pass
    return replace(seasonal_walk(task, window.values), status="fallback")


def seasonal_walk(task: Task, values: Values) -> Prediction:
    """Seasonal naive, or naive on less than a season, with a random walk's spread."""
    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        return gaussian(task, np.zeros(task.horizon), np.zeros(task.horizon))
    filled = np.interp(np.arange(len(values)), known, values[known])
    season = task.season if task.season <= len(filled) else 1
    lag = season if season < len(filled) else 1
    changes = filled[lag:] - filled[:-lag]
    deviation = np.hypot.reduce(changes, initial=0.0) / np.sqrt(max(1, len(changes)))
    seasons_ahead = np.arange(task.horizon) // season
    return gaussian(task, seasonal_naive(task, filled), deviation * np.sqrt(seasons_ahead + 1))
