"""One model for each series, fitted once on standardised values."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netts_protocol import Batch, Forecast, History, Setup, Values
from netts_protocol.toolkit.naive import seasonal_naive
from netts_protocol.toolkit.parameters import fixed_lookback
from netts_protocol.toolkit.scaling import centre_and_scale
from netts_protocol.toolkit.worker_pool import map_on_cores

# From (channels, lookback) to (channels, horizon).
Forecaster = Callable[[Values], Values]


@dataclass(frozen=True)
class _Fitted:
    centre: Values
    scale: Values
    forecaster: Forecaster

    def forecast(self, window: Values) -> Values:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.centre + self.scale * self.forecaster((window - self.centre) / self.scale)


class PerSeries(ABC):
    trains_on_validation = False

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.lookback = fixed_lookback(setup)
        self._fitted: dict[int, _Fitted | None] = {}

    @abstractmethod
    def learn(self, series: Values, train_end: int) -> Forecaster | None:
        """`series` is (channels, steps), standardised. None says that it is too short."""

    def fit(self, histories: list[History]) -> None:
        keys = [key for history in histories for key in history.batch.series.tolist()]
        series = [one for history in histories for one in _with_channels(history.batch.values)]
        ends = [history.train_end for history in histories for _ in history.batch.series]
        # Processes, not threads: liblinear has one random generator for a whole process.
        fitted = map_on_cores(self.setup.threads, self._fit_one, series, ends)
        self._fitted = dict(zip(keys, fitted, strict=True))

    def _fit_one(self, series: Values, train_end: int) -> _Fitted | None:
        if train_end < 1:
            return None
        used = series if self.trains_on_validation else series[:, :train_end]
        centre, scale = centre_and_scale(used)
        forecaster = self.learn((series - centre) / scale, train_end)
        return None if forecaster is None else _Fitted(centre, scale, forecaster)

    def predict(self, batch: Batch) -> Forecast:
        windows = _with_channels(batch.values)[..., -self.lookback :]
        point = seasonal_naive(self.setup.task, _with_channels(batch.values))
        status = ["fallback"] * len(windows)
        for row, key in enumerate(batch.series.tolist()):
            if (fitted := self._fitted.get(key)) and windows.shape[-1] == self.lookback:
                forecast = fitted.forecast(windows[row])
                if np.isfinite(forecast).all():
                    point[row], status[row] = forecast, "ok"
        return Forecast(point.reshape(*batch.values.shape[:-1], -1), status=status)


def _with_channels(values: Values) -> Values:
    return values.reshape(len(values), -1, values.shape[-1])
