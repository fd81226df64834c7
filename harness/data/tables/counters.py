"""Running totals, such as SNMP's octet counters."""

import numpy as np

from harness.data.panel import Panel
from harness.data.tables.placing import Cells, Values

_SAMPLED_STEPS = 200
_WRAP = 2**32


def take_increases(totals: Values, polls: Cells, cells: Cells) -> tuple[Values, int]:
    """Each step's rise since the step before, and how often a total fell.

    `totals` are in the cells of the `polls`, since a longer step would hide a fall.
    """
    steps, is_last = cells.clock.steps_of(polls.clock)
    increases, restarts = np.empty(cells.ends[-1]), 0
    pairs = zip(polls.split(totals), cells.split(increases), strict=True)
    for (first_poll, row), (start, increase) in pairs:
        own = slice(first_poll, first_poll + len(row))
        # One more step at each end takes the polls that jitter has moved out of the series.
        slots = np.where(steps[own] < 0, len(increase), steps[own] - start)
        slots = slots.clip(-1, len(increase)) + 1
        ends = np.full(len(increase) + 2, np.nan)
        ends[slots[is_last[own]]] = row[is_last[own]]
        rises = np.diff(ends, prepend=np.nan)
        present = np.flatnonzero(~np.isnan(row))
        falls = present[1:][np.diff(row[present]) < 0]
        rises[slots[falls]] = np.nan
        if len(falls):
            # A lost poll may hide a wrap. Only earlier polls may say that this counter wraps.
            may_wrap = (np.arange(len(row)) > falls[0]) & (np.fmax.accumulate(row) < _WRAP)
            rises[slots[np.isnan(row) & may_wrap]] = np.nan
        increase[:] = rises[1:-1]
        restarts += len(falls)
    return increases, restarts


def count_counters(panel: Panel) -> int:
    """How many series hardly ever fall."""
    count = 0
    for rows, start in panel.blocks():
        values = panel.cut(rows, start, panel.steps)
        changes = np.diff(values[:, :: max(1, values.shape[1] // _SAMPLED_STEPS)])
        count += int(((changes > 0).sum(axis=1) > 20 * ((changes < 0).sum(axis=1) + 1)).sum())
    return count
