"""The times of a panel's steps, also where they lie before or after its data."""

import numpy as np

from harness.data.panel import Panel, Times
from harness.data.spans import Rows
from harness.data.tables.steps import Step


def step_times(
    panel: Panel, rows: Rows, start: int, stop: int, step: Step, utc_offset_seconds: int = 0
) -> Times:
    """(series, step), or one row for all if the steps are those of the clock.

    After the last known time they follow the calendar of `step`, which holds in local time.
    Before the first, where a context is only padding, they run back evenly.
    """
    places = np.arange(start, stop)[None]
    first, last = np.array([[0]]), np.array([[len(panel.times) - 1]])
    if panel.by_ends:
        spans = panel.layout.part(rows)
        places = places + (spans.time_offsets - spans.starts)[:, None]
        if not spans.one_clock:
            first = spans.time_offsets[:, None]
            last = first + spans.lengths[:, None] - 1
    times = panel.times[np.minimum(np.maximum(places, first), last)]
    if (places[:, :1] < first).any():
        times += np.minimum(places - first, 0) * np.timedelta64(step.seconds, "s")
    offset, beyond = np.timedelta64(utc_offset_seconds, "s"), (places[:, -1:] - last)[:, 0]
    for row in np.flatnonzero(beyond > 0):
        following = step.following(times[row, -1] + offset, beyond[row]) - offset
        times[row, -beyond[row] :] = following[start - stop :]
    return times
