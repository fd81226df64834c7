"""The columns that name the series of a long table."""

import re
import shlex
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from harness.data.tables.codes import Codes, Numbers
from harness.data.tables.names import first_named, is_calendar_name, listed, tidy, words
from harness.data.tables.sheet import Coded, Sheet
from harness.data.tables.stamps import Stamps
from harness.data.tables.turns import Timeline
from harness.errors import HarnessError

_STANDARD_IDS = ("unique id", "item id")
_THINGS = (
    "series|link|interface|iface|if|port|host|device|router|node|site|ip|customer|direction|metric"
)
_ID_NAME = re.compile(rf"(.* |{_THINGS}|item)?id|id \D+|if ?index")
_SERIES_NAME = re.compile(rf"(.* )?(name|cols|instance|field|({_THINGS})(name)?)")
_SAMPLE_ROWS = 1 << 17
# A table with more columns of numbers is wide, unless its rows are crowded.
_MOST_MEASURES = 12


@dataclass(frozen=True)
class Ids:
    """The series in a long table, and each row's."""

    columns: list[str]
    names: list[str]
    codes: Codes


def is_id_name(column: str) -> bool:
    return bool(_ID_NAME.fullmatch(words(column)))


def read_ids(sheet: Sheet, columns: list[str], coded: Coded | None = None) -> Ids:
    coded = coded or sheet.coded(columns, "/")
    spellings = [tidy(name or "") for name in coded.distinct.cast(pa.string()).to_pylist()]
    if "" in spellings:
        raise sheet.fault(
            coded.codes.first_row(spellings.index("")),
            f"{listed(columns)} names no series. Fill it in, or give another --id-column.",
        )
    names = {name: code for code, name in enumerate(dict.fromkeys(spellings))}
    return Ids(columns, list(names), coded.codes.mapped(np.array([names[s] for s in spellings])))


def guess_ids(sheet: Sheet, free: list[str], stamps: Stamps, spare_numbers: bool) -> Ids | None:
    """The columns that are named like ids, and any other whose values run side by side.

    `spare_numbers` says that a column of numbers can be an id, and still leave one to forecast.
    """
    keys = [column for column in sheet.keys if column in free]
    if standard := first_named(free, _STANDARD_IDS):
        return read_ids(sheet, standard)
    free = [c for c in free if c not in keys and not is_calendar_name(c)]
    texts, numbers = ([c for c in free if sheet.kinds[c] == kind] for kind in ("text", "number"))
    rows = _middle_rows(stamps)
    sample, timeline = sheet.only(rows), Timeline.of(stamps.utc[stamps.codes[rows]])
    is_crowded = sheet.rows > 1.1 * len(stamps.utc) or not timeline.is_even

    def may_name_series(column: str) -> bool:
        # In a wide table, a column of numbers may well be called "core link".
        is_label = is_crowded or sheet.kinds[column] == "text"
        return is_label and bool(_SERIES_NAME.fullmatch(words(column)))

    likely = [
        c for c in free if sheet.kinds[c] != "empty" and (is_id_name(c) or may_name_series(c))
    ]
    most = max(sheet.rows // 2, sheet.rows // len(stamps.utc))
    coded = ((column, sheet.coded([column])) for column in likely)
    named = {column: own for column, own in coded if len(own.distinct) <= most}
    columns = [column for column, own in named.items() if len(own.distinct) > 1]
    by_name = [named[column].codes[rows] for column in columns]

    others = texts + [c for c in numbers if spare_numbers and _SERIES_NAME.fullmatch(words(c))]
    more = _side_by_side(sample, timeline.split(*by_name), [c for c in others if c not in named])
    if columns and timeline.is_regular:
        views = timeline, timeline.split(*more.values())
        if not any(view.has_together(*by_name) for view in views):
            raise _doubt(sheet, columns, "no two of them share a time")
    if not (columns or more) and spare_numbers and (is_crowded or len(numbers) <= _MOST_MEASURES):
        more = _side_by_side(sample, timeline, numbers)
        if more and not is_crowded:
            raise _doubt(sheet, list(more), "may also be a series that repeats itself")
    if more and timeline.split(*by_name, *more.values()).repeats_times:
        raise _doubt(sheet, [*columns, *more], "their rows would still share times")
    if not (columns or more or timeline.is_even) and (
        few := [c for c in texts if 1 < len(sample.coded([c]).distinct) <= most]
    ):
        raise _doubt(sheet, few, "they keep no step that would show it")
    if not (columns := [*keys, *columns, *more] or list(named)):
        return None
    return read_ids(sheet, columns, named.get(columns[0]) if len(columns) == 1 else None)


def _middle_rows(stamps: Stamps) -> NDArray[np.bool_]:
    """All the rows of one stretch of time, which is the whole of a small table."""
    share = min(1, _SAMPLE_ROWS / len(stamps.codes))
    every = max(1, len(stamps.codes) // _SAMPLE_ROWS)
    times = np.concatenate(
        [stamps.utc[stamps.codes[rows][::every]] for rows in stamps.codes.pieces]
    )
    start, end = np.quantile(times, [0.5 - share / 2, 0.5 + share / 2], method="nearest")
    return stamps.codes.marked((stamps.utc >= start) & (stamps.utc <= end))


def _side_by_side(sample: Sheet, timeline: Timeline, columns: list[str]) -> dict[str, Numbers]:
    """The columns that split the series further, each time into series that run side by side."""
    codes = {column: sample.coded([column]).codes[:] for column in columns}
    found: dict[str, Numbers] = {}
    while splitting := [c for c in codes if timeline.runs_side_by_side(codes[c])]:
        if len(splitting) > 1:
            raise HarnessError(
                f"{sample.label}: several columns could name its series. Give the --id-column: "
                f"one or more of {listed(splitting)}, with any other that names them, or none."
            )
        found[splitting[0]] = codes.pop(splitting[0])
        timeline = timeline.split(found[splitting[0]])
    return found


def _doubt(sheet: Sheet, columns: list[str], cause: str) -> HarnessError:
    return HarnessError(
        f"{sheet.label}: {listed(columns)} may name series, but {cause}. "
        f"Give --id-column {shlex.quote(','.join(columns))} if so, or else --id-column none."
    )
