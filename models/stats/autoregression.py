"""Autoregressions with an intercept, fitted once to each series by least squares."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from netts_protocol import Batch, Forecast, History, Setup, Unsupported, Values
from netts_protocol.toolkit.least_squares import Affine, LeastSquares
from netts_protocol.toolkit.naive import seasonal_naive
from netts_protocol.toolkit.parameters import fixed_lookback
from netts_protocol.toolkit.scaling import centre_and_scale
from netts_protocol.toolkit.worker_pool import map_on_cores

MOST_VALUES = 200_000_000


@dataclass(frozen=True)
class _Fitted:
    """A map from standardised lags to the steps ahead, both flat with channels side by side."""

    centre: Values
    scale: Values
    affine: Affine

    def forecast(self, window: Values, steps: int) -> Values:
        """Outputs become lags until there are enough. `window` is (lags, channels)."""
        count, stride = window.size, len(self.affine.intercepts)
        path = np.append((window - self.centre) / self.scale, np.empty(steps * window.shape[1]))
        with np.errstate(over="ignore", invalid="ignore"):
            for end in range(count, len(path), stride):
                path[end : end + stride] = self.affine(path[end - count : end])
            return self.centre + self.scale * path[count:].reshape(steps, -1)


@dataclass(frozen=True)
class _Design:
    """`ahead` holds the steps that are regressed on the lags, where 0 is the next one."""

    lags: int
    ahead: range
    trains_on_validation: bool

    def fit(self, series: Values, train_end: int) -> _Fitted | None:
        """`series` is (steps, channels). None says that it has no more samples than lags."""
        used = series if self.trains_on_validation else series[:train_end]
        channels, span = series.shape[1], self.lags + self.ahead.stop
        samples, count = len(used) - span + 1, self.lags * channels
        if samples <= self.lags:
            return None
        if (size := count * (samples + len(self.ahead) * channels)) > MOST_VALUES:
            raise Unsupported(
                f"{samples:,} samples of {count:,} features, with their weights, take {size:,}"
                f" values, and the limit is {MOST_VALUES:,}. Use fewer lags"
            )
        centre, scale = centre_and_scale(used, axis=0)
        spans = sliding_window_view(((used - centre) / scale).ravel(), span * channels)[::channels]
        problem = LeastSquares(spans[:, :count], spans[:, count + self.ahead.start * channels :])
        return _Fitted(centre, scale, problem.solve())


class _Autoregression:
    def __init__(self, setup: Setup, design: _Design) -> None:
        self.lookback = design.lags
        self._design, self._task, self._threads = design, setup.task, setup.threads
        self._fitted: dict[int, _Fitted | None] = {}

    def fit(self, histories: list[History]) -> None:
        keys = [key for history in histories for key in history.batch.series.tolist()]
        series = [one for history in histories for one in _steps_first(history.batch.values)]
        ends = [history.train_end for history in histories for _ in history.batch.series]
        fitted = map_on_cores(self._threads, self._design.fit, series, ends)
        self._fitted = dict(zip(keys, fitted, strict=True))

    def predict(self, batch: Batch) -> Forecast:
        windows = _steps_first(batch.values)
        points = np.full((len(windows), batch.horizon, windows.shape[2]), np.nan)
        steps = batch.horizon - self._design.ahead.start
        for point, key, window in zip(points, batch.series.tolist(), windows, strict=True):
            if (fitted := self._fitted.get(key)) and len(window) >= self.lookback:
                point[:] = fitted.forecast(window[-self.lookback :], steps)
        finite = np.isfinite(points).all(axis=(1, 2))
        for row in np.flatnonzero(~finite):
            points[row].T[:] = seasonal_naive(self._task, windows[row].T)
        point = points.swapaxes(1, 2).reshape(*batch.values.shape[:-1], -1)
        return Forecast(point, status=np.where(finite, "ok", "fallback").tolist())


class Var(_Autoregression):
    def __init__(self, setup: Setup) -> None:
        super().__init__(
            setup, _Design(fixed_lookback(setup, "lags"), range(1), trains_on_validation=True)
        )


class Ar(_Autoregression):
    def __init__(self, setup: Setup) -> None:
        task = setup.task
        ahead = range(task.horizon - 1 if task.last_step_only else 0, task.horizon)
        super().__init__(setup, _Design(fixed_lookback(setup), ahead, trains_on_validation=False))


def _steps_first(values: Values) -> Values:
    return values.reshape(len(values), -1, values.shape[-1]).swapaxes(1, 2)
