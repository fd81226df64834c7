"""The one clock that all rows are put on."""

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
from numpy.typing import NDArray

from harness.data.tables import limits
from harness.data.tables.grids import Grid, Timing
from harness.data.tables.parts import Part, row_intervals
from harness.data.tables.reading import Reading
from harness.data.tables.stamps import COUNTED, instants, shown, wall_clock
from harness.data.tables.steps import (
    DAY,
    HOUR,
    SECOND,
    Micros,
    are_whole_steps,
    dates_of,
    micros_of,
)
from harness.errors import HarnessError

_STRAY_SHARE = 0.01
# In a longer gap, the clocks may have changed and changed back.
_SHORTEST_SUMMER = 90 * DAY * SECOND


@dataclass(frozen=True, eq=False)
class Clock:
    """Each step's time, and where it `starts` and `ends` in the terms of the `grid`.

    `slots` has, for each part, the step of each of its distinct stamps. `guessed_offsets` are the
    steps whose offset from UTC neither a zone nor a stamp tells.
    """

    timing: Timing
    reading: Reading
    grid: Grid
    utc: Micros
    wall: Micros
    starts: Micros
    ends: Micros
    slots: list[Micros]
    guessed_offsets: NDArray[np.intp]

    def steps_of(self, polls: "Clock") -> tuple[Micros, NDArray[np.bool_]]:
        """The step in which each step of a finer clock falls, or -1, and whether it is its last."""
        times = polls.wall if self.grid.on_wall else polls.utc
        times = np.append(times, times[-1] + polls.ends[-1] - polls.starts[-1])
        steps = np.searchsorted(self.starts, times, "right") - 1
        steps[times >= self.ends[steps]] = -1
        return steps[:-1], np.diff(steps) != 0


def make_clock(label: str, parts: list[Part], reading: Reading, lenient: bool = False) -> Clock:
    """If `lenient`, rows may be off the steps also where those are only guessed."""
    utc = np.concatenate([part.stamps.utc for part in parts])
    wall = np.concatenate([part.stamps.wall for part in parts])
    part_ends = np.cumsum([len(part.stamps.utc) for part in parts])

    def fault(stamp: int | np.intp, cause: str) -> HarnessError:
        index = int(np.searchsorted(part_ends, stamp, "right"))
        part = parts[index]
        row = part.stamps.codes.first_row(stamp - part_ends[index] + len(part.stamps.utc))
        return part.sheet.fault(row, f"{shown(wall[stamp])} {cause}")

    has_dates = parts[0].stamps.form != COUNTED
    only_utc = parts[0].stamps.fixed and not reading.time_zone and np.array_equal(utc, wall)
    timing = Timing(label, utc, wall, *row_intervals(parts), has_dates, only_utc)
    grid = timing.grid(reading)
    step, length = grid.step, grid.step.seconds * SECOND
    if reading.gaps is None and (stray := _stray(grid.starts)) is not None:
        raise fault(
            stray,
            "is far from nearly all other times. Correct or remove the row, or give --gaps missing "
            "if the gap is real.",
        )
    if grid.off and not (reading.step or lenient or _each_series_keeps(length, parts)):
        raise fault(
            grid.off[0],
            f"is {grid.off[1]:g} s off the steps of {step} that most rows keep. Give the true "
            f"--step, or --step {step} to count each row in the step that it falls in.",
        )
    if has_dates and step.workdays and not (working := np.is_busday(dates_of(grid.starts))).all():
        raise fault(working.argmin(), "is on a weekend. Remove such rows, or give --step 1d.")
    first, count = int(grid.starts.min()), int(np.ptp(grid.starts)) // length + 1
    limits.check_count(label, count, limits.MAX_STEPS, f"steps of {step}", "Give a longer --step")
    ticks, slots = first + np.arange(count + 2) * length, (grid.starts - first) // length
    if has_dates and (step.months or step.workdays):
        ticks[1:] = micros_of(step.following(np.datetime64(first, "us"), count + 1))
        slots = np.searchsorted(ticks, grid.starts)
    starts = ticks[: slots.max() + 1]
    ends = starts + length if step.workdays else ticks[1 : len(starts) + 1]
    zones = {part.stamps.zone for part in parts}
    zone = zones.pop() if len(zones) == 1 else None
    in_utc, local, guessed = _both_clocks(timing, grid, starts, slots, zone)
    by_part = np.split(slots, part_ends[:-1])
    return Clock(timing, reading, grid, in_utc, local, starts, ends, by_part, guessed)


def _each_series_keeps(length: int, parts: list[Part]) -> bool:
    """As links do that are polled one after another, each at a moment of its own."""
    return bool(are_whole_steps(row_intervals(parts, limits.MAX_VALUES)[0], length).all())


def _stray(starts: Micros) -> np.intp | None:
    """One of a few stamps that a gap of over half the span cuts off, as a mistyped year does."""
    order = np.argsort(starts)
    gaps = np.diff(starts[order], append=starts[order[-1]])
    before = int(gaps.argmax()) + 1
    if (
        gaps.max() * 2 <= np.ptp(starts)
        or min(before, len(starts) - before) > len(starts) * _STRAY_SHARE
    ):
        return None
    return order[before - 1] if before * 2 < len(starts) else order[before]


def _both_clocks(
    timing: Timing, grid: Grid, starts: Micros, slots: Micros, zone: tzinfo | str | None
) -> tuple[Micros, Micros, NDArray[np.intp]]:
    """Each step in UTC and on the wall clock, and the steps whose offset is only a guess.

    With no zone, a step has the offset of its first stamp, or else of the last stamp before it.
    """
    none = np.empty(0, np.intp)
    if zone and grid.on_wall:
        return instants(starts, zone), starts, none
    if zone:
        return starts, wall_clock(starts, zone), none
    if np.array_equal(timing.utc, timing.wall):
        return starts, starts, none
    order, steps = np.argsort(timing.utc), np.arange(len(starts))
    slots, utc, offsets = slots[order], timing.utc[order], (timing.wall - timing.utc)[order]
    after = np.searchsorted(np.maximum.accumulate(slots), steps)
    before, has_stamp = np.maximum(after - 1, 0), slots[after] == steps
    own = offsets[np.where(has_stamp, after, before)]
    may_change = (offsets[before] != offsets[after]) | (utc[after] - utc[before] > _SHORTEST_SUMMER)
    starts_unseen = any(grid.spacings) & (grid.times[order[after]] - starts >= HOUR * SECOND)
    guessed = np.flatnonzero(may_change & (~has_stamp | starts_unseen))
    return (starts - own, starts, guessed) if grid.on_wall else (starts, starts + own, guessed)
