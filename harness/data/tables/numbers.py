"""Columns as numbers, however their decimals and thousands are marked."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.tables.names import quoted
from harness.data.tables.sheet import Sheet, without_missing
from harness.errors import HarnessError
from harness.options import DecimalMark

_SPACES = "' \xa0\u202f"
_MARKS: dict[DecimalMark, str] = {"point": ".", "comma": ","}
_THOUSANDS: dict[DecimalMark, str] = {"point": f"[,{_SPACES}]", "comma": f"[.{_SPACES}]"}
_SAMPLE = 10_000


def _fits(text: pa.Array, mark: DecimalMark) -> pa.Array:
    whole, decimal = rf"(\d+|[1-9]\d?\d?({_THOUSANDS[mark]}\d{{3}})+)", f"[{_MARKS[mark]}]"
    shape = rf"^[+-]?({whole}({decimal}\d*)?|{decimal}\d+)([eE][+-]?\d+)?$"
    return pc.match_substring_regex(text, shape)


@dataclass(frozen=True)
class _Doubt:
    """A number such as 1.234."""

    sheet: Sheet
    column: str
    row: int
    text: str

    @property
    def mark(self) -> DecimalMark:
        """What it has, if it has decimals."""
        return "comma" if "," in self.text else "point"

    def fault(self, cause: str) -> HarnessError:
        return self.sheet.fault(
            self.row,
            f"{quoted(self.text)} in {quoted(self.column)} may have decimals or thousands, and "
            f"{cause}. Give --decimal point or --decimal comma.",
        )


def settle_decimal_marks(
    tables: list[tuple[Sheet, list[str]]], given: DecimalMark | None
) -> list[DecimalMark | None]:
    """The mark of each sheet's columns of numbers, or None where no number has one.

    A sheet that proves none takes that of the others. Where those differ, it takes the given one.
    """
    if given and len(tables) == 1:
        return [given]
    found = [_evidence(sheet, columns) for sheet, columns in tables]
    proven = {mark for mark, _ in found if mark}
    doubts = [doubt for _, own in found for doubt in own]
    if given:
        return [mark if mark and len(proven) > 1 else given for mark, _ in found]
    if doubts and proven:
        # Another separator means another exporter, whose habits prove nothing here.
        alike = {s.separator for (s, _), (mark, _) in zip(tables, found, strict=True) if mark}
        for doubt in doubts:
            if len(proven) > 1 or not (doubt.sheet.separator in alike or doubt.mark in proven):
                raise doubt.fault("the other files do not tell which")
    elif doubts:
        _check_fixed_precision(tables, doubts)
    shared = next(iter(proven), doubts[0].mark) if doubts else None
    return [mark or (shared if own else None) for mark, own in found]


def _evidence(sheet: Sheet, columns: list[str]) -> tuple[DecimalMark | None, list[_Doubt]]:
    """The mark that a sheet's numbers prove, or else numbers that read both ways."""
    doubts = []
    for column in filter(sheet.is_text, columns):
        for rows, piece in sheet.pieces(column):
            has_mark = pc.or_(pc.match_substring(piece, "."), pc.match_substring(piece, ","))
            marked = piece.filter(has_mark)[:_SAMPLE]
            point, comma = (_fits(marked, mark) for mark in _MARKS)
            if point.true_count != comma.true_count:
                return "point" if point.true_count > comma.true_count else "comma", []
            if point.true_count:
                text = marked.filter(point)[0].as_py()
                doubts.append(_Doubt(sheet, column, rows.start + piece.index(text).as_py(), text))
    return None, doubts


def _check_fixed_precision(tables: list[tuple[Sheet, list[str]]], doubts: list[_Doubt]) -> None:
    """Three digits after the mark in every number are decimals, if the mark is a usual one."""
    doubted = {doubt.column for doubt in doubts}
    with_bare = {
        column
        for sheet, columns in tables
        for column in filter(sheet.is_text, doubted.intersection(columns))
        for _, piece in sheet.pieces(column)
        if pc.match_substring_regex(piece, r"^-?[1-9]\d*$").true_count
    }
    for doubt in doubts:
        unusual = (doubt.mark == "comma") != (doubt.sheet.separator == ";")
        if doubt.column in with_bare or unusual or doubt.mark != doubts[0].mark:
            raise doubt.fault("no other number tells which")


def read_numbers(
    sheet: Sheet, column: str, mark: DecimalMark
) -> Iterator[tuple[slice, NDArray[np.float64]]]:
    """A column's pieces. What is missing is NaN."""
    for rows, piece in sheet.pieces(column):
        try:
            floats = _from_text(piece, mark) if sheet.is_text(column) else piece
            values = floats.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        except pa.ArrowNotImplementedError:
            raise HarnessError(
                f"{sheet.label}: {quoted(column)} holds {piece.type}. Choose a column of numbers."
            ) from None
        if (wrong := np.flatnonzero(np.isinf(values))).size:
            raise sheet.fault(
                rows.start + wrong[0],
                f"{quoted(piece[int(wrong[0])].as_py())} in {quoted(column)} is not a finite "
                f"number with a decimal {mark} (--decimal). Export numbers without units, empty "
                "the cell if the value is missing, or choose another --target.",
            )
        yield rows, values


def loose_floats(values: pa.Array) -> NDArray[np.float64]:
    """With either decimal mark, and NaN for all that is no number."""
    text = pc.replace_substring(values.cast(pa.string()), ",", ".")
    return pd.to_numeric(text.to_pandas(), errors="coerce").to_numpy(float, na_value=np.nan)


def _from_text(text: pa.Array, mark: DecimalMark) -> pa.Array:
    """What is no number becomes infinite, to be refused like infinity itself."""
    text = without_missing(text)
    if mark == "point":
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64())
    plain = pc.replace_substring(pc.replace_substring_regex(text, _THOUSANDS[mark], ""), ",", ".")
    flags = pa.array(["0", "1"]).take(
        pc.index_in(pc.ascii_lower(text), pa.array(["false", "true"]))
    )
    return pc.if_else(_fits(text, mark), plain, flags.fill_null("inf"))
