"""The behaviour scores of series that share a span. A score that has no meaning is NaN."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import fft

from harness.data.behaviour.selection import COLUMNS, CRITERIA
from harness.data.behaviour.stl import decompose
from harness.data.tables.steps import DAY, HOUR, MINUTE, WEEK, YEAR

Values = NDArray[np.float64]
# STL's end matrices grow with the square of the period, so finer steps are averaged first.
FINEST_STL_STEP = 5 * MINUTE
_RECENT_HOURS, _USUAL_HOURS, _LASTING_HOURS = 168, 744, 336
_PROMINENCE = 0.1
# With fewer cycles STL fits noise too, and noise can pass as seasonal.
_LEAST_CYCLES = 5


@dataclass(frozen=True, eq=False)
class Scorer:
    """`working` marks the steps in working hours, if the steps have hours."""

    step_seconds: int
    working: NDArray[np.bool_] | None

    def scores(self, values: Values) -> pd.DataFrame:
        """A row for each of the (series, step) values. NaN among them is a gap."""
        scores = {name: np.full(len(values), np.nan) for name in COLUMNS}
        scores["active"] = active = (np.abs(values) > 0).sum(axis=1) / (values == values).sum(
            axis=1
        )
        for name, score in (
            ("seasonal", self._seasonal),
            ("periodic_spaces", self._periodic_spaces),
            ("workers", self._workers),
            ("random", self._random),
        ):
            if (rows := CRITERIA[name].admits(active)).any():
                scores[name][rows] = score(values[rows])
        if (rows := CRITERIA["drift"].admits(active)).any():
            scores["drift"][rows], scores["drift_peak"][rows] = self._drift(values[rows])
        return pd.DataFrame(scores)

    def _steps(self, seconds: int) -> int:
        return round(seconds / self.step_seconds)

    @property
    def _cycles(self) -> tuple[int, ...]:
        return (DAY, WEEK) if self.step_seconds <= WEEK // 5 else (YEAR,)

    def _seasonal(self, values: Values) -> Values:
        block = -(-FINEST_STL_STEP // self.step_seconds)
        blocks = values[:, : values.shape[1] // block * block].reshape(len(values), -1, block)
        counts = (blocks == blocks).sum(axis=2)
        means = np.nansum(blocks, axis=2) / np.where(counts, counts, np.nan)
        logs = np.sign(means) * np.log1p(np.abs(means))
        best = np.full(len(values), np.nan)
        for period in (round(cycle / self.step_seconds / block) for cycle in self._cycles):
            if (rows := (counts > 0).sum(axis=1) >= _LEAST_CYCLES * period).any() and period >= 2:
                best[rows] = np.fmax(best[rows], _seasonal_strength(logs[rows], period))
        return best

    def _drift(self, values: Values) -> tuple[Values, Values]:
        """The largest deviation that lasts into the last fifth, and the largest at any step."""
        recent, usual, lasting = (
            self._steps(hours * HOUR) for hours in (_RECENT_HOURS, _USUAL_HOURS, _LASTING_HOURS)
        )
        if self.step_seconds > WEEK or values.shape[1] < usual:
            return np.full(len(values), np.nan), np.full(len(values), np.nan)
        frame = pd.DataFrame(values.T)
        near, far = (frame.rolling(n, min_periods=(n + 1) // 2).mean() for n in (recent, usual))
        deviation = ((near - far) / far.where(far != 0)).abs().iloc[usual - 1 :]
        held = deviation.rolling(lasting).min().loc[int(0.8 * len(frame)) :]
        return held.max().to_numpy(), deviation.max().to_numpy()

    def _periodic_spaces(self, values: Values) -> Values:
        from scipy.signal import find_peaks  # a second to import, and most traffic is never idle

        idle = np.where(np.isnan(values), np.nan, values == 0)
        return np.array(
            [
                max(row[find_peaks(row, prominence=_PROMINENCE)[0]], default=0.0)
                for row in _autocorrelation(idle, self._steps(2 * self._cycles[-1]))
            ]
        )

    def _workers(self, values: Values) -> Values:
        if self.working is None or self.step_seconds >= DAY:
            return np.full(len(values), np.nan)
        active = np.abs(values) > 0
        return (active & self.working).sum(axis=1) / active.sum(axis=1)

    def _random(self, values: Values) -> Values:
        correlations = _autocorrelation(values, max(1, self._steps(self._cycles[-1])))
        return np.fmax.reduce(np.abs(correlations[:, 1:]), axis=1, initial=np.nan)


def _seasonal_strength(logs: Values, period: int) -> Values:
    """Gaps are bridged for the decomposition, and left out of the variances."""
    present, steps = ~np.isnan(logs), np.arange(logs.shape[1])
    filled = logs - np.nanmax(logs, axis=1, keepdims=True)
    for row in np.flatnonzero(~present.all(axis=1)):
        filled[row] = np.interp(steps, steps[present[row]], filled[row, present[row]])
    seasonal, trend = decompose(filled, period)
    remainder = np.var(filled - trend - seasonal, axis=1, where=present)
    detrended = np.var(filled - trend, axis=1, where=present)
    share = np.divide(remainder, detrended, out=np.ones(len(logs)), where=detrended > 1e-20)
    return np.maximum(0.0, 1 - share)


def _autocorrelation(values: Values, lags: int) -> Values:
    """At lags from 0. Each is scaled up for the pairs that gaps take from it."""
    steps, present = values.shape[1], ~np.isnan(values)
    lags = min(lags, steps - 1)
    size = fft.next_fast_len(steps + lags, real=True)

    def products(rows: Values) -> Values:
        return fft.irfft(np.abs(fft.rfft(rows, size)) ** 2, size)[:, : lags + 1]

    # Shifted first, a constant series is exactly 0, and so has no correlation.
    shifted = values - np.nanmax(values, axis=1, keepdims=True)
    sums = products(np.nan_to_num(shifted - np.nanmean(shifted, axis=1, keepdims=True)))
    if not present.all():
        pairs = np.rint(products(present.astype(float)))
        sums *= (steps - np.arange(lags + 1)) / np.where(pairs > 0, pairs, np.inf)
    return sums / np.where(sums[:, :1] > 0, sums[:, :1], np.nan)
