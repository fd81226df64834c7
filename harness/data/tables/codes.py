"""A small number for each row of a table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Numbers = NDArray[np.int32]
Marks = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Codes:
    """Each row's entry of `table`. The rows' indices into it are kept compressed, in pieces.

    Left plain, the codes of a long table's times and ids would be as large as its values.
    """

    table: Numbers
    packed: list[tuple[range, bytes]]

    @classmethod
    def of(cls, pieces: Iterable[Numbers]) -> "Codes":
        packed, start, highest = [], 0, 0
        for piece in filter(len, pieces):
            plain = np.ascontiguousarray(piece, np.int32)
            packed.append((range(start, start + len(piece)), pa.compress(plain, asbytes=True)))
            start, highest = start + len(piece), max(highest, int(piece.max()))
        return cls(np.arange(highest + 1, dtype=np.int32), packed)

    def __len__(self) -> int:
        return self.packed[-1][0].stop if self.packed else 0

    def __getitem__(self, rows: slice | Marks) -> Numbers:
        """The codes of consecutive rows, or of the marked ones."""
        if not isinstance(rows, slice):
            return np.concatenate([self[own][rows[own]] for own in self.pieces if rows[own].any()])
        start, stop, _ = rows.indices(len(self))
        parts = [
            np.frombuffer(pa.decompress(data, 4 * len(own)), np.int32)[
                max(start - own.start, 0) : stop - own.start
            ]
            for own, data in self.packed
            if own.start < stop and start < own.stop
        ]
        return self.table.take(np.concatenate([self.table[:0], *parts], dtype=np.intp))

    @property
    def pieces(self) -> Iterator[slice]:
        return (slice(rows.start, rows.stop) for rows, _ in self.packed)

    def mapped(self, codes: NDArray[np.integer] | Marks) -> "Codes":
        """With each code replaced by its entry of these."""
        return replace(self, table=codes.astype(np.int32).take(self.table))

    def marked(self, marks: Marks) -> Marks:
        """For each row, the mark of its code."""
        flags = self.mapped(marks)
        return np.concatenate([flags[rows] != 0 for rows in self.pieces])

    def only(self, kept: Marks) -> "Codes":
        return Codes.of(self[rows][kept[rows]] for rows in self.pieces)

    def first_row(self, code: int | np.intp) -> int:
        return next(r.start + int(i) for r in self.pieces for i in np.flatnonzero(self[r] == code))
