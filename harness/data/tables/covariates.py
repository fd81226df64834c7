"""Future covariates, read so that no value of one depends on which rows exist."""

from collections.abc import Callable

import numpy as np

from harness.data.tables.placing import Cells, Values
from harness.options import Duplicates


def read_future(
    number: int, cells: Cells, polls: Callable[[], Cells], rule: Duplicates | None, as_zero: bool
) -> tuple[Values, int]:
    """A covariate's padded `cells`, with NaN where it is not known, and its deciding step.

    One that is steady within steps is known from any row of a step. One that varies needs all of
    the step's `polls`. The deciding step is the last that was needed to tell how to read it.
    """
    steady, varies, deciding = _agreed(cells.of_covariate("future", number), rule, as_zero)
    if not (len(varies) and any(cells.clock.grid.spacings)):
        return steady.ravel(), deciding
    fine_cells = polls().of_covariate("future", number)
    fine, _, deciding_poll = _agreed(fine_cells, rule, as_zero)
    steps, is_last = cells.clock.steps_of(fine_cells.clock)
    deciding = max(varies[0], steps[: deciding_poll + 1].max())
    fine, is_last, steps = fine[:, steps >= 0], is_last[steps >= 0], steps[steps >= 0]
    held, firsts, counts = np.unique(steps, return_index=True, return_counts=True)
    lasts = firsts + counts - 1
    means = np.array([np.bincount(steps, row)[held] for row in fine]) / counts
    if rule == "max":
        combined = np.maximum.reduceat(fine, firsts, axis=1)
    else:
        combined = means if rule == "mean" else fine[:, firsts if rule == "first" else lasts]
    combined = np.where(np.isnan(steady[:, held]), combined, steady[:, held])
    known = np.full_like(steady, np.nan)
    known[:, held] = np.where(np.isnan(means) | ~is_last[lasts], np.nan, combined)
    return known.ravel(), int(deciding)


def _agreed(cells: Cells, rule: Duplicates | None, as_zero: bool) -> tuple[Values, list[int], int]:
    """(series, step): the value on which rows agree, also those of other series if they all do.

    With it come the steps in which one series' rows differ, and the first in which any rows do.
    """
    shape = len(cells.names), -1
    low = cells.place("min" if rule else None).values.reshape(shape)
    high = cells.place("max").values.reshape(shape) if rule else low
    shared = np.fmin.reduce(low)
    if (differ := shared < np.fmax.reduce(high)).any():
        varies = np.flatnonzero((low < high).any(axis=0)).tolist()
        return np.where(low == high, low, np.nan), varies, int(differ.argmax())
    has_begun = np.logical_or.accumulate(~np.isnan(low), axis=1) | as_zero
    return np.where(has_begun, shared, np.nan), [], 0
