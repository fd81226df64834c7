"""How many forecasts a cell may store."""

from dataclasses import replace

from harness.errors import HarnessError
from harness.suites.windows import Windows

MAX_STORED_VALUES = 1 << 25
_MAX_SEPARATE_VALUES = 1 << 27
# Cells are scored in blocks of whole series, so this is what bounds the memory for it.
_MAX_SERIES_VALUES = 1 << 22


def within_size(windows: Windows, series: int, joint: bool) -> Windows:
    """Overlapping windows multiply the data. A dataset's many are scored as they come."""
    each = len(windows.origins) * len(windows.steps)
    if windows.stride is None or windows.stride >= len(windows.steps):
        return windows
    if joint:
        return replace(windows, sampled=series * each > MAX_STORED_VALUES)
    for values, most, where in (
        (series * each, _MAX_SEPARATE_VALUES, "in all"),
        (each, _MAX_SERIES_VALUES, "for each series"),
    ):
        if values > most:
            raise HarnessError(
                f"--stride {windows.stride} makes {values:,} forecast values {where}, and the "
                f"limit is {most:,}. Give a larger one, fewer --windows, or --multivariate."
            )
    return windows
