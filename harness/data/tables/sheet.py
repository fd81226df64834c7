"""One table, wherever it came from. Columns are read on demand, a piece at a time."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.tables.cells import MISSING, Kind, kind_of
from harness.data.tables.codes import Codes, Numbers
from harness.data.tables.names import quoted, tidy
from harness.errors import HarnessError

PIECE_ROWS = 1 << 20
UNNAMED = "column "
_SAMPLE = 25
_UUIDS = pa.uuid(), pa.binary(16)


@dataclass(frozen=True)
class Coded:
    """A column as its distinct values, and for each row the index of its own."""

    distinct: pa.Array
    codes: Codes


@dataclass(frozen=True, eq=False)
class Sheet:
    """`place` names a row as its user counts. `name` is for series that are named after files.

    `keys` are the columns that come from folders named `key=value`.
    """

    label: str
    name: str
    types: dict[str, pa.DataType]
    rows: int
    read: Callable[[str], Iterator[pa.Array]]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)

    def fault(self, row: int, cause: str) -> HarnessError:
        return HarnessError(f"{self.label}, {self.place(int(row))}: {cause}")

    def is_text(self, column: str) -> bool:
        return self.types[column] in (pa.string(), pa.large_string(), pa.string_view())

    def pieces(self, column: str) -> Iterator[tuple[slice, pa.Array]]:
        """Text comes without the spaces around it."""
        start = 0
        for piece in self.read(column):
            if self.is_text(column):
                piece = pc.utf8_trim_whitespace(piece.cast(pa.string()))
            elif pa.types.is_dictionary(piece.type):
                piece = piece.dictionary_decode()
            yield slice(start, start + len(piece)), piece
            start += len(piece)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """What most of each column's values are, by a sample from end to end."""
        return {column: self._kind(column) for column in self.types}

    def sample(self, column: str) -> list[str]:
        return [cell for piece in self.read(column) for cell in _sample(piece)]

    def head(self, column: str, rows: int) -> pa.Array:
        return next(piece for _, piece in self.pieces(column) if len(piece))[:rows]

    def _kind(self, column: str) -> Kind:
        kind = self.types[column]
        if self.is_text(column):
            kinds = Counter(map(kind_of, self.sample(column)))
            return next(iter(kinds.most_common(1)), ("empty", 0))[0]
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return "date"
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            return "number"
        return "clock" if pa.types.is_time(kind) else "text" if kind == pa.bool_() else "empty"

    def coded(self, columns: list[str], joiner: str = " ") -> Coded:
        """Several columns are joined as text."""
        if nested := [column for column in columns if pa.types.is_nested(self.types[column])]:
            raise HarnessError(
                f"{self.label}: {quoted(nested[0])} holds lists or records. Flatten it."
            )
        dictionaries: list[pa.Array] = []

        def encoded_pieces() -> Iterator[Numbers]:
            for (_, piece), *others in zip(*map(self.pieces, columns), strict=True):
                if others:
                    texts = [part.cast(pa.string()) for part in (piece, *(p for _, p in others))]
                    piece = pc.binary_join_element_wise(*texts, joiner)
                encoded = piece.dictionary_encode(null_encoding="encode")
                yield encoded.indices.to_numpy() + sum(map(len, dictionaries))
                dictionaries.append(encoded.dictionary)

        codes = Codes.of(encoded_pieces())
        merged = pa.concat_arrays(dictionaries).dictionary_encode(null_encoding="encode")
        return Coded(merged.dictionary, codes.mapped(merged.indices.to_numpy()))

    def only(self, kept: NDArray[np.bool_]) -> "Sheet":
        """These rows, still under their own numbers."""
        return replace(
            self,
            rows=int(kept.sum()),
            read=lambda column: (piece.filter(kept[rows]) for rows, piece in self.pieces(column)),
            place=lambda row: self.place(int(np.flatnonzero(kept)[row])),
        )


def _sample(piece: pa.Array) -> list[str]:
    """Cells that have a value. Only a sparse piece is searched whole."""

    def spread(cells: pa.Array) -> pa.Array:
        return cells.take(np.linspace(0, len(cells) - 1, min(len(cells), _SAMPLE), dtype=int))

    def present(cells: pa.Array) -> pa.Array:
        return without_missing(pc.utf8_trim_whitespace(cells.cast(pa.string()))).drop_null()

    # Arrow cannot take cells from a view.
    if getattr(piece.type, "value_type", piece.type) == pa.string_view():
        piece = piece.cast(pa.string())
    cells = present(spread(piece))
    return list((cells if 2 * len(cells) > _SAMPLE else spread(present(piece))).to_pylist())


def without_missing(text: pa.Array) -> pa.Array:
    """Null in place of the words for a missing value."""
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(MISSING)), None, text)


def column_names(label: str, names: list[str]) -> list[str]:
    """Tidy names. A column that has none, such as a frame's index, is named by its position."""
    unnamed = ("__index_level_", "Unnamed: ")
    names = [
        f"{UNNAMED}{position}" if not name or name.startswith(unnamed) else name
        for position, name in enumerate(map(tidy, names), 1)
    ]
    for name, count in Counter(names).items():
        if count > 1:
            raise HarnessError(f"{label}: {count} columns are named {quoted(name)}. Rename them.")
    return names


def sheet_of(table: pa.Table, label: str, name: str) -> Sheet:
    table = table.rename_columns(column_names(label, table.column_names))

    def read(column: str) -> Iterator[pa.Array]:
        for start in range(0, len(table), PIECE_ROWS):
            yield spelt_out(table[column].slice(start, PIECE_ROWS).combine_chunks())

    return Sheet(label, name, plain_types(table.column_names, table.schema), len(table), read)


def plain_types(names: list[str], schema: pa.Schema) -> dict[str, pa.DataType]:
    kinds = (kind.value_type if pa.types.is_dictionary(kind) else kind for kind in schema.types)
    return {
        name: pa.string() if kind in _UUIDS else kind
        for name, kind in zip(names, kinds, strict=True)
    }


def spelt_out(piece: pa.Array) -> pa.Array:
    """UUIDs, which databases keep as 16 bytes, become their usual text."""
    if piece.type not in _UUIDS:
        return piece
    coded = piece.cast(pa.binary(16)).dictionary_encode()
    texts = [str(UUID(bytes=raw)) for raw in coded.dictionary.to_pylist()]
    return pa.array(texts, pa.string()).take(coded.indices)
