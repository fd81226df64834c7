"""Sheets whose times and columns are understood, and the series that each holds."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from harness.data.tables import limits
from harness.data.tables.codes import Codes
from harness.data.tables.dates import settle_date_order
from harness.data.tables.names import pick
from harness.data.tables.numbers import settle_decimal_marks
from harness.data.tables.reading import Reading
from harness.data.tables.roles import Roles, find_roles, roles_like
from harness.data.tables.sheet import Sheet
from harness.data.tables.stamps import Stamps, read_stamps
from harness.data.tables.steps import Micros, intervals_within
from harness.data.tables.time_columns import coded_times, find_time
from harness.data.tables.zones import find_zone, in_zone
from harness.errors import HarnessError
from harness.options import DecimalMark, Files

_INTERVAL_SAMPLE = 1 << 18
# A lone column with a longer name has a description for a name.
_LONGEST_NAME = 80


@dataclass(frozen=True, eq=False)
class Part:
    """`names` has a series for each id of a long table, or for each target of a wide one."""

    sheet: Sheet
    stamps: Stamps
    roles: Roles
    decimal: DecimalMark | None
    names: list[str]

    @cached_property
    def row_ids(self) -> Codes:
        """A wide table counts as having one id."""
        ids = self.roles.ids
        return ids.codes if ids else self.stamps.codes.mapped(np.zeros(len(self.stamps.utc), bool))

    def intervals(self, sample: int) -> Micros:
        """The `intervals_within` as many series as have `sample` rows."""
        ids, count = self.row_ids, len(self.roles.ids.names) if self.roles.ids else 1
        rows = ids.marked(np.arange(count) <= count * sample // self.sheet.rows)
        return intervals_within(ids[rows], self.stamps.utc[self.stamps.codes[rows]])


def row_intervals(parts: list[Part], sample: int = _INTERVAL_SAMPLE) -> tuple[Micros, Micros]:
    """A sample of the times between the rows of a series, and the time at which each ends."""
    intervals, ends = np.hstack([part.intervals(sample // len(parts)) for part in parts])
    if len(intervals) or len(parts) == 1:
        return intervals, ends
    # A file for each time.
    times = np.unique(np.concatenate([part.stamps.utc for part in parts]))
    return np.diff(times), times[1:]


def read_parts(label: str, sheets: list[Sheet], reading: Reading) -> tuple[list[Part], Files]:
    """The parts that hold the chosen series, and what the files are to each other."""
    parts = _understood(sheets, reading)
    files: Files = reading.files or ("series" if _repeat_a_column(parts) else "parts")
    if files == "series":
        parts = [replace(part, names=_named_after_file(part)) for part in parts]
    elif len(parts) == len(parts[0].names) == 1 and len(parts[0].names[0]) > _LONGEST_NAME:
        parts = [replace(parts[0], names=[parts[0].sheet.name])]
    if reading.series:
        known = dict.fromkeys(name for part in parts for name in part.names)
        chosen = set(pick("--series", reading.series, known, label))
        parts = [_only(part, chosen) for part in parts if not chosen.isdisjoint(part.names)]
    count = sum(part.sheet.rows * len(part.roles.targets) for part in parts)
    limits.check_count(label, count, limits.MAX_VALUES, "values", "Choose fewer with --series")
    parts = [_localised(part, reading) for part in parts]
    if len(labels := {part.stamps.fixed: part.sheet.label for part in parts}) > 1:
        raise HarnessError(
            f"{labels[False]}: its times name no zone, while those of {labels[True]} are tied to "
            "UTC. Give the --time-zone that they are in."
        )
    return parts, files


def _understood(sheets: list[Sheet], reading: Reading) -> list[Part]:
    # A small file tells little, so the largest with the same columns is understood for it.
    by_size = sorted(sheets, key=lambda sheet: sheet.rows)
    largest = {frozenset(sheet.types): sheet for sheet in by_size}
    leader = {sheet: largest[frozenset(sheet.types)] for sheet in sheets}
    times = {sheet: find_time(sheet, reading) for sheet in largest.values()}
    coded = [(sheet, coded_times(sheet, times[leader[sheet]], reading)) for sheet in sheets]
    order = reading.date_order or (None if reading.time_format else settle_date_order(coded))
    zone = find_zone(reading.time_zone) if reading.time_zone else None
    stamps = {sheet: read_stamps(sheet, column, reading, order, zone) for sheet, column in coded}
    led = {sheet: find_roles(sheet, time, stamps[sheet], reading) for sheet, time in times.items()}
    parts = []
    for sheet in sheets:
        roles = led.get(sheet) or roles_like(sheet, led[leader[sheet]], reading)
        names = roles.ids.names if roles.ids else roles.targets
        parts.append(Part(sheet, stamps[sheet], roles, None, names))
    numbers = [(p.sheet, [*p.roles.targets, *p.roles.past, *p.roles.future]) for p in parts]
    marks = settle_decimal_marks(numbers, reading.decimal)
    return [replace(part, decimal=mark) for part, mark in zip(parts, marks, strict=True)]


def _repeat_a_column(parts: list[Part]) -> bool:
    """Whether wide files use one column name for the same stretch of time."""
    wide = [part for part in parts if not part.roles.ids]
    for name, count in Counter(name for part in wide for name in part.names).most_common(1):
        if count > 1:
            spans = sorted(
                (p.stamps.utc.min(), p.stamps.utc.max()) for p in wide if name in p.names
            )
            return any(
                2 * (min(end, next_end) - next_start) > min(end - start, next_end - next_start)
                for (start, end), (next_start, next_end) in pairwise(spans)
            )
    return False


def _named_after_file(part: Part) -> list[str]:
    if len(part.names) == 1 and not part.roles.ids:
        return [part.sheet.name]
    return [f"{part.sheet.name}/{name}" for name in part.names]


def _only(part: Part, chosen: set[str]) -> Part:
    """Without the other series, whose times then do not shape the clock."""
    kept = np.array([name in chosen for name in part.names])
    names = [name for name in part.names if name in chosen]
    if (ids := part.roles.ids) is None:
        targets = [column for column, keep in zip(part.roles.targets, kept, strict=True) if keep]
        return replace(part, roles=replace(part.roles, targets=targets), names=names)
    rows = ids.codes.marked(kept)
    ids = replace(ids, names=names, codes=ids.codes.only(rows).mapped(np.cumsum(kept) - 1))
    stamps = part.stamps.with_codes(part.stamps.codes.only(rows))
    return Part(part.sheet.only(rows), stamps, replace(part.roles, ids=ids), part.decimal, names)


def _localised(part: Part, reading: Reading) -> Part:
    if reading.time_zone is None:
        return part
    zone = find_zone(reading.time_zone)
    stamps = in_zone(part.sheet, part.stamps, part.row_ids, zone, reading.utc_stamps)
    return replace(part, stamps=stamps)
