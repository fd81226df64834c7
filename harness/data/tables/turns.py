"""Whether a column's values are series that run side by side, or only states of one series."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harness.data.tables.codes import Numbers
from harness.data.tables.steps import (
    DAY,
    HOUR,
    SECOND,
    Micros,
    are_whole_steps,
    intervals_within,
    usual_intervals,
)

_REGULAR_SHARE = 0.8
_TOGETHER_SHARE = 0.2
# Nights, weekends and outages leave more than a row in so many steps.
_BUNCHED_STEPS = 20


@dataclass(frozen=True)
class Timeline:
    """Each row's time, and its series as far as that is known."""

    times: Micros
    series: NDArray[np.int64]

    @classmethod
    def of(cls, times: Micros) -> "Timeline":
        return cls(times, np.zeros_like(times))

    def split(self, *columns: Numbers) -> "Timeline":
        series = self.series
        for codes in columns:
            series = np.unique(series * (int(codes.max()) + 1) + codes, return_inverse=True)[1]
        return Timeline(self.times, series)

    @cached_property
    def _intervals(self) -> Micros:
        return intervals_within(self.series, self.times)[0]

    @cached_property
    def _step(self) -> float:
        return float(usual_intervals(self._intervals).mean()) if len(self._intervals) else 0.0

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.lexsort((self.times, self.series))

    @cached_property
    def is_regular(self) -> bool:
        whole = are_whole_steps(self._intervals, self._step)
        return bool(whole.sum() >= _REGULAR_SHARE * len(whole))

    @property
    def is_even(self) -> bool:
        """Regular, and not in bunches, as series are that are polled moments apart."""
        most = _BUNCHED_STEPS * self._step * len(self._intervals)
        return self.is_regular and bool(self._intervals.sum() <= most)

    @property
    def repeats_times(self) -> bool:
        distinct = len(self._intervals) + int(self.series.max()) + 1
        return 3 * distinct < 2 * len(self.times)

    def has_together(self, *columns: Numbers) -> bool:
        """Whether any two of these ids share a time, or they take turns."""
        parts = self.split(*columns)
        return self._share_within(parts, 0) > 0 or self._take_turns(parts)

    def runs_side_by_side(self, codes: Numbers) -> bool:
        """Whether these split the series into regular ones that often share times or take turns."""
        parts = self.split(codes)
        count = int(parts.series.max()) + 1
        if (2 * count > len(codes) and len(self._intervals)) or not parts.is_regular:
            return False
        # The hours of a day and the days of a week take turns too, and fill their cycle evenly.
        turn = self._step * count / (self.series.max() + 1)
        is_calendar = (DAY - HOUR) * SECOND < parts._step < 3 * turn
        return self._share_within(parts, 0) > _TOGETHER_SHARE or (
            not is_calendar and self._take_turns(parts)
        )

    def _take_turns(self, parts: "Timeline") -> bool:
        """Each keeps a step that is longer than the rows'. A status that flips keeps none."""
        intervals = parts._intervals
        return (
            parts.is_regular
            and 2 * int(np.count_nonzero(intervals < 1.5 * parts._step)) >= len(intervals)
            and self._share_within(parts, parts._step / 1.5) > _TOGETHER_SHARE
        )

    def _share_within(self, parts: "Timeline", micros: float) -> float:
        """The share of rows that a row of another part of their series follows this soon."""
        times, series, part = (a[self._order] for a in (self.times, self.series, parts.series))
        soon = (np.diff(series) == 0) & (np.diff(part) != 0) & (np.diff(times) <= micros)
        return float(soon.sum() / len(times))
