"""Forecast with models that are fitted at some origins, and only updated at those between."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from per_window import FitError

from netts_protocol import Batch, Forecast, ParameterError, Setup, Values
from netts_protocol.toolkit.naive import seasonal_naive
from netts_protocol.toolkit.parameters import chosen_lookback
from netts_protocol.toolkit.worker_pool import start_workers

# From the values that it was fitted to, with any later ones, and a horizon to a forecast.
Forecaster = Callable[[Values, int], Values]
Method = Callable[[Values], Forecaster]


@dataclass(frozen=True)
class _Fit:
    """The window that a series was last fitted to. There is no forecaster if that failed."""

    values: Values
    last_time: np.datetime64
    forecaster: Forecaster | None = None


class Refitting:
    def __init__(self, setup: Setup, method: Method) -> None:
        self._every = setup.params["refit_every"]
        if self._every < 1:
            raise ParameterError(f"refit_every is {self._every}. Use 1 or more steps.")
        self.lookback = chosen_lookback(setup)
        self._task, self._threads = setup.task, setup.threads
        self._forecast = partial(_forecast, method, setup.task.horizon)
        self._fits: dict[int, _Fit] = {}
        self._pool = start_workers(setup.threads)

    def predict(self, batch: Batch) -> Forecast:
        keys, recent = batch.series.tolist(), slice(-(self.lookback or 0), None)
        jobs = list(map(self._job, keys, batch.values[:, recent], batch.times[:, recent]))
        # Fits are slow and vary in length. An update takes less time than its message.
        updates_only = all(forecaster for _, forecaster in jobs)
        chunk = -(-len(jobs) // self._threads) if updates_only else 1
        points, status = [], []
        results = self._pool.map(self._forecast, jobs, chunksize=chunk)
        for key, (values, _), (point, fitted) in zip(keys, jobs, results, strict=True):
            if fitted:
                self._fits[key] = replace(self._fits[key], forecaster=fitted)
            status.append("fallback" if point is None else "ok")
            points.append(seasonal_naive(self._task, values) if point is None else point)
        return Forecast(np.array(points), status=status)

    def _job(
        self, key: int, values: Values, times: NDArray[np.datetime64]
    ) -> tuple[Values, Forecaster | None]:
        if (fit := self._fits.get(key)) and fit.forecaster:
            new = values[times > fit.last_time]
            if 0 < len(new) < min(self._every, len(values)):
                # A model's first state belongs to the start of its own window.
                return np.append(fit.values, new), fit.forecaster
        self._fits[key] = _Fit(values.copy(), times[-1])
        return values, None


def _forecast(
    method: Method, horizon: int, job: tuple[Values, Forecaster | None]
) -> tuple[Values | None, Forecaster | None]:
    """The forecast unless it failed, and the forecaster if it is a new one."""
    values, kept = job
    if values.min() == values.max():
        return np.full(horizon, values[0]), None
    try:
        forecaster = kept or method(values)
        point = forecaster(values, horizon)
    except (FitError, np.linalg.LinAlgError):
        return None, None
    return point if np.isfinite(point).all() else None, None if kept else forecaster
