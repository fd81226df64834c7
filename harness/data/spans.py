"""Where series of different lengths lie in one flat array."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Rows = slice | Ints


@dataclass(frozen=True, eq=False)
class Spans:
    """For each series, its length and three positions of its first entry.

    Those are its place in the panel's values (`offsets`) and in its times (`time_offsets`), and
    its step (`starts`) among the `steps` by which a task places its windows. With `one_clock` the
    times are one calendar for all, which also holds before and after a series.
    """

    lengths: Ints
    offsets: Ints
    time_offsets: Ints
    starts: Ints
    steps: int
    one_clock: bool

    def part(self, rows: Rows) -> "Spans":
        return replace(
            self,
            lengths=self.lengths[rows],
            offsets=self.offsets[rows],
            time_offsets=self.time_offsets[rows],
            starts=self.starts[rows],
        )

    def cut(self, flat: NDArray[Any], start: int, stop: int) -> NDArray[np.float64]:
        """(series, ..., step) of values that are flat on their last axis. NaN pads each series."""
        width, firsts = stop - start, start - self.starts
        block = np.full((len(firsts), *flat.shape[:-1], width), np.nan)
        whole = (firsts >= 0) & (firsts + width <= self.lengths)
        if whole.any():
            windows = np.moveaxis(sliding_window_view(flat, width, axis=-1), -2, 0)
            block[whole] = windows[(self.offsets + firsts)[whole]]
        lows, highs = np.maximum(firsts, 0), np.minimum(firsts + width, self.lengths)
        partly = np.flatnonzero(~whole & (lows < highs))
        places = np.stack([lows - firsts, self.offsets + lows, highs - lows], axis=1)[partly]
        for row, (to, source, count) in zip(partly.tolist(), places.tolist(), strict=True):
            block[row, ..., to : to + count] = flat[..., source : source + count]
        return block


def end_to_end(lengths: Ints) -> Ints:
    """The offsets of series that follow each other with nothing between them."""
    return np.cumsum(lengths) - lengths
