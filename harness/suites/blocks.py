"""A task's series, a few at a time, as plain arrays."""

import numpy as np
from numpy.typing import NDArray

from harness.data.panel import Values
from harness.data.spans import Rows
from harness.suites.task import Task
from harness.suites.windows import Windows

# A block's working set stays in the processor's cache.
_FORECAST_VALUES, _RECENT_VALUES = 1 << 16, 1 << 19


def series_blocks(task: Task) -> list[slice]:
    """Consecutive rows that have few values together, in their past and in their stored windows."""
    windows = task.definition.windows
    forecast = len(windows.stored_origins) * len(windows.steps)
    recent = windows.end - windows.first_needed_step
    most = max(1, min(_FORECAST_VALUES // forecast, _RECENT_VALUES // recent))
    return [rows for rows, _ in task.panel.blocks(most)]


def values_and_windows(task: Task, rows: Rows) -> tuple[Values, Windows]:
    """(series, step), padded with NaN, and the task's windows counted on those steps.

    They start only where the first of these series does, so that none pays for the longest.
    """
    panel, windows = task.panel, task.definition.windows
    start = int(np.clip(panel.layout.starts[rows].min(), 0, windows.first_needed_step))
    return panel.cut(rows, start, panel.steps), windows.counted_from(start)


def asked_windows(task: Task) -> NDArray[np.bool_]:
    """(series, window): which windows are forecast, at all of the task's origins."""
    blocks = (values_and_windows(task, rows) for rows in series_blocks(task))
    return np.concatenate([windows.asked(values, windows.origins) for values, windows in blocks])
