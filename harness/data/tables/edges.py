"""Where the data begins and ends, and the steps there that its rows only partly cover."""

from dataclasses import dataclass, field

import numpy as np

from harness.data.tables.clock import Clock
from harness.data.tables.grids import are_early
from harness.data.tables.placing import Cells, Indices, Placed, Values
from harness.data.tables.steps import DAY, SECOND, Micros

# Rows a month apart are one month from an edge also where that month is short.
_SHORT_MONTH = 30 * DAY * SECOND


@dataclass(frozen=True)
class Edges:
    """The clock's `whole` steps, how many values were `cleared`, and the series' cleared ends."""

    whole: range
    cleared: int = 0
    cleared_ends: dict[str, int] = field(default_factory=dict)


def clear_partial_steps(cells: Cells, placed: Placed, as_zero: bool) -> Edges:
    clock, values = cells.clock, placed.values
    steps, times = range(len(clock.utc)), clock.grid.times
    if not any(clock.grid.spacings):
        return Edges(steps)
    series = np.flatnonzero(placed.firsts <= placed.lasts)
    firsts, lasts = placed.firsts[series], placed.lasts[series]
    if as_zero:  # a row that is lacking had no traffic, unless it lies outside the data as a whole
        firsts, lasts = np.full_like(firsts, times.min()), np.full_like(lasts, times.max())
    first_steps, last_steps = np.searchsorted(clock.starts, [firsts, lasts], "right") - 1
    opening, closing = _reaches(clock)
    late = firsts - clock.starts[first_steps] >= opening
    early = clock.ends[last_steps] - lasts > closing
    zeros = cells.zeros[series]
    partial = np.union1d((zeros + first_steps)[late], (zeros + last_steps)[early])
    cleared = int(np.count_nonzero(~np.isnan(values[partial])))
    values[partial] = np.nan
    if as_zero:
        return Edges(range(int(late.any()), len(steps) - int(early.any())), cleared)
    ends = zip(series[early], last_steps[early].tolist(), strict=True)
    return Edges(steps, cleared, {cells.names[number]: step for number, step in ends})


def _reaches(clock: Clock) -> tuple[float, float]:
    """How near its start and its end a whole step has a row. Office hours are far from midnight."""
    grid, slots = clock.grid, np.concatenate(clock.slots)

    def reach(spacing: int, steps: Indices, distances: Micros) -> float:
        nearest = np.full(len(clock.utc), np.inf)
        np.minimum.at(nearest, steps, distances.astype(float))
        usual = int(np.median(nearest[np.isfinite(nearest)]))
        return max(min(spacing, _SHORT_MONTH), usual + spacing // 2) if spacing else np.inf

    early = are_early(grid.times, grid.step)
    return (
        reach(grid.spacings[0], slots[early], (grid.times - grid.starts)[early]),
        reach(grid.spacings[1], slots, clock.ends[slots] - grid.times),
    )


def survey(cells: Cells, values: Values) -> Indices:
    """(3, series): the step of each one's first value, that after its last, and its values.

    A series with none starts at the end of the clock, and stops at 0.
    """
    found = np.array([cells.starts, cells.stops, cells.stops - cells.starts])
    if np.isnan(values.min()):
        for series, (start, own) in enumerate(cells.split(values)):
            if not len(present := np.flatnonzero(own == own)):
                found[:, series] = len(cells.clock.utc), 0, 0
            elif len(present) < len(own):
                found[:, series] = start + present[0], start + present[-1] + 1, len(present)
    return found


def cropped(cells: Cells, flat: Values, starts: Indices, stops: Indices) -> Values:
    """Each series between other steps. They move up within `flat`, which a copy would double."""
    if np.array_equal([starts, stops], [cells.starts, cells.stops]):
        return flat
    end = 0
    for first, last in zip(cells.zeros + starts, cells.zeros + stops, strict=True):
        flat[..., end : end + last - first] = flat[..., first:last]
        end += last - first
    return flat[..., :end]
