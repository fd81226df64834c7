"""The step or calendar that rows keep, and the step in which each of their stamps falls."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from harness.data.tables.reading import Reading
from harness.data.tables.steps import (
    DAY,
    HALF_MONTH,
    HOUR,
    JITTER,
    MINUTE,
    QUARTER,
    SECOND,
    WEEK,
    WORKDAY,
    Micros,
    Step,
    dates_of,
    day_of_month,
    guess_step,
    micros_of,
    roundest,
)

_FIRST_MONDAY = 4 * DAY * SECOND
# Fewer dates could keep to a calendar by chance.
_PROVING_DATES = 15
_HALF_MONTH_DAYS = range(13, 18)
_LEAST_EARLY_TIMES = 10


@dataclass(frozen=True, eq=False)
class Grid:
    """Each stamp's time and the start of its step, both on the wall clock or both in UTC.

    `off` is the stamp that is furthest off the steps and its seconds, if that is no jitter.
    `spacings` are the usual times between the early rows and between all rows, where a step
    gathers several of them, and else 0.
    """

    step: Step
    on_wall: bool
    times: Micros
    starts: Micros
    remark: str = ""
    off: tuple[int, float] | None = None
    spacings: tuple[int, int] = (0, 0)


@dataclass(frozen=True, eq=False)
class Timing:
    """All distinct stamps, and a sample of the intervals within series with the end of each."""

    label: str
    utc: Micros
    wall: Micros
    intervals: Micros
    interval_ends: Micros
    has_dates: bool
    only_utc: bool

    def of_earliest(self, stamps: NDArray[np.bool_]) -> "Timing":
        kept = self.interval_ends <= self.utc[stamps].max()
        timing = replace(self, utc=self.utc[stamps], wall=self.wall[stamps])
        return replace(
            timing, intervals=self.intervals[kept], interval_ends=self.interval_ends[kept]
        )

    def grid(self, reading: Reading) -> Grid:
        step = Step.parse(reading.step) if reading.step else guess_step(self.label, self.intervals)
        spacings = 0, 0
        if reading.step and len(self.intervals):
            early = self.intervals[are_early(self.interval_ends, step)]
            spacings = _spacing(early, step), _spacing(self.intervals, step)
        if self.has_dates and not any(spacings) and (grid := self._on_calendar(step, reading)):
            return grid
        if self.has_dates and step.months:
            grid = _by_month(self.wall if any(spacings) else self._local_days(), step)
        else:
            grid = _floored(self, step) if any(spacings) else _nearest(self, step)
        return replace(grid, spacings=spacings)

    def _on_calendar(self, step: Step, reading: Reading) -> Grid | None:
        """Working days, half months or quarters, if every stamp is on one of their dates."""
        # With --gaps zero, a weekend that has no rows had no traffic.
        if step == Step(DAY) and not reading.step and reading.gaps != "zero":
            grid = _nearest(self, WORKDAY)
            dates = np.unique(dates_of(grid.starts))
            return grid if len(dates) >= _PROVING_DATES and np.is_busday(dates).all() else None
        may_be_halves = not reading.step and round(step.seconds / DAY) in _HALF_MONTH_DAYS
        if not (may_be_halves or step in (HALF_MONTH, QUARTER)):
            return None
        times = self._local_days()
        dates = np.unique(dates_of(times))
        days, months = day_of_month(dates), dates.astype("M8[M]")
        low, high = int(days.min()), int(days.max())
        if step == QUARTER and not np.ptp(months.astype(int) % step.months):
            step = replace(QUARTER, days=(high,))
        elif step != QUARTER and high - low in _HALF_MONTH_DAYS:
            step = replace(HALF_MONTH, days=(low, high))
        else:
            return None
        are_on = np.isin(days, step.days) | (dates + 1 == months + 1)
        if not are_on.all() or (may_be_halves and len(dates) < _PROVING_DATES):
            return None
        return Grid(step, True, times, micros_of(dates_of(times)), ", each at its own date")

    def _local_days(self) -> Micros:
        """East of Greenwich a local midnight is a round time, from 10:00 UTC, on the day before."""
        is_round = self.only_utc & (self.wall % (15 * MINUTE * SECOND) == 0)
        return np.where(is_round, self.wall + 14 * HOUR * SECOND, self.wall)


def are_early(times: Micros, step: Step) -> NDArray[np.bool_]:
    """The times in the first two seasons. They come before any split, so they may shape a clock."""
    early = times < int(times.min()) + 2 * step.season * step.seconds * SECOND
    if early.sum() < _LEAST_EARLY_TIMES:
        return times <= np.sort(times)[:_LEAST_EARLY_TIMES][-1]
    return early


def _spacing(intervals: Micros, step: Step) -> int:
    usual = int(np.median(intervals))
    return usual if 1.5 * usual < step.seconds * SECOND else 0


def _by_month(times: Micros, step: Step) -> Grid:
    dates = dates_of(times)
    months = dates.astype("M8[M]")
    starts = (months - months.astype(int) % step.months).astype("M8[D]")
    if step == HALF_MONTH:
        starts += np.where(day_of_month(dates) < step.days[1], 0, step.days[1] - 1)
    remark = "" if (starts == dates).all() else ", each dated by its first day"
    return Grid(step, True, times, micros_of(starts), remark)


def _nearest(timing: Timing, step: Step) -> Grid:
    """Steps over an hour may keep to the wall clock, which makes some days 23 hours long."""
    length, early, grids = step.seconds * SECOND, are_early(timing.utc, step), []
    clocks = (True,) if step.workdays else (False, True) if step.seconds > HOUR else (False,)
    for on_wall in clocks:
        times = timing.wall if on_wall else timing.utc
        phases = times[early] % length
        # On the circle of one step, jitter around its start is not torn apart.
        centre = np.angle(np.exp(2j * np.pi * (phases / length)).mean()) / (2 * np.pi)
        base = round(centre * length) - length // 2
        low, middle, high = np.quantile((phases - base) % length, [0.1, 0.5, 0.9], method="lower")
        origin = roundest(base + middle, min(high - low, length * JITTER / 2))
        starts = origin + (times - origin + length // 2) // length * length
        grids.append((np.abs(times - starts), Grid(step, on_wall, times, starts)))
    errors, grid = min(grids, key=lambda pair: pair[0].mean())
    if (worst := errors.max() / SECOND) > step.seconds * JITTER:
        return replace(_floored(timing, step), off=(int(errors.argmax()), worst))
    return replace(grid, remark=f", times moved onto it by up to {worst:g} s") if worst else grid


def _floored(timing: Timing, step: Step) -> Grid:
    on_wall, origin = step.seconds > HOUR, 0 if step.seconds % WEEK else _FIRST_MONDAY
    times = timing.wall if on_wall else timing.utc
    starts = times - (times - origin) % (step.seconds * SECOND)
    return Grid(step, on_wall, times, starts, ", each row counted in the step that it falls in")
