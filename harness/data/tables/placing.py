"""Rows' values put in their cells, and what becomes of several for one cell."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.data.tables.clock import Clock
from harness.data.tables.names import listed, quoted
from harness.data.tables.numbers import read_numbers
from harness.data.tables.parts import Part
from harness.data.tables.stamps import shown
from harness.errors import HarnessError
from harness.options import Duplicates

Values = NDArray[np.float64]
Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Feed:
    """A column of a part. `rows` has the row of the result for each of the part's ids."""

    part: Part
    column: str
    rows: Indices
    slots: Indices

    def pieces(self, steps: int) -> Iterator[tuple[Indices, Indices, Values]]:
        """The sheet's rows that have a value, their cells in the flat result, and the values."""
        part = self.part
        for rows, values in read_numbers(part.sheet, self.column, part.decimal or "point"):
            cells = self.rows[part.row_ids[rows]] * steps + self.slots[part.stamps.codes[rows]]
            present = np.flatnonzero(~np.isnan(values))
            if len(present) < len(values):
                cells, values = cells[present], values[present]
            yield rows.start + present, cells, values


def place(
    feeds: list[Feed], names: list[str], clock: Clock, rule: Duplicates | None
) -> tuple[Values, int]:
    """(name, step), and how many values shared a cell. With no rule, those must be equal."""
    steps, placed = len(clock.utc), 0
    flat = np.full(len(names) * steps, np.nan)
    counts = np.zeros(len(flat) if rule == "mean" else 0, np.int32)
    latest = np.full(len(flat) if rule in ("first", "last") else 0, np.iinfo(np.int64).min)
    pieces = ((feed.part.stamps, *piece) for feed in feeds for piece in feed.pieces(steps))
    for stamps, rows, cells, values in pieces:
        placed += len(cells)
        earlier = flat[cells]
        if rule in ("sum", "mean"):
            flat[cells] = np.nan_to_num(earlier)
            np.add.at(flat, cells, values)
            if rule == "mean":
                np.add.at(counts, cells, np.int32(1))
        elif rule == "max":
            np.fmax.at(flat, cells, values)
        elif rule:
            # By time, then by the order of the rows. The first is the last with both reversed.
            way = 1 if rule == "last" else -1
            times, before = way * stamps.utc[stamps.codes[rows]], latest[cells]
            np.maximum.at(latest, cells, times)
            wins = np.flatnonzero((times == latest[cells]) & ((times > before) | (way > 0)))[::way]
            flat[cells[wins]] = values[wins]
        else:
            flat[cells[::-1]] = np.where(np.isnan(earlier), values, earlier)[::-1]
            if (clashes := cells[flat[cells] != values]).size:
                raise _conflict(feeds, int(clashes[0]), names, clock)
    if rule == "mean":
        np.divide(flat, counts, out=flat, where=counts > 1)
    return flat.reshape(len(names), steps), placed - int(np.count_nonzero(flat == flat))


def _conflict(feeds: list[Feed], cell: int, names: list[str], clock: Clock) -> HarnessError:
    steps = len(clock.utc)
    found = [
        (feed, int(rows[index]), float(values[index]))
        for feed in feeds
        if cell // steps in feed.rows
        for rows, cells, values in feed.pieces(steps)
        for index in np.flatnonzero(cells == cell)
    ]
    feed, row, value = found[0]
    other, other_row, other_value = next(item for item in found if item[2] != value)
    part, elsewhere = feed.part, other.part.sheet.place(other_row)
    fixes = ["Say how to combine them with --duplicates mean, sum, max, first or last."]
    if other.part is not part:
        elsewhere = f"{other.part.sheet.label}, {elsewhere}"
        fixes.append("If each file has series of its own, give --files series.")
    elif len(found) == 2:
        fixes.append(
            "If a clock change repeats this hour, "
            + ("put the rows in time order." if part.stamps.fixed else "give the --time-zone.")
        )
    if part.roles.unused:
        fixes.append(f"If {listed(part.roles.unused)} tells series apart, add it to --id-column.")
    elif not part.roles.ids and len(part.roles.targets) > 1:
        fixes.append("If a column names the series, give it as --id-column.")
    name = quoted(names[cell // steps])
    what = "values" if feed.column in part.roles.targets else f"values of {quoted(feed.column)}"
    return part.sheet.fault(
        row,
        f"the time {shown(part.stamps.wall[part.stamps.codes[row]])} is repeated: the series "
        f"{name} has {len(found)} {what} for that step, and they conflict ({value:.15g} here, "
        f"{other_value:.15g} at {elsewhere}). {' '.join(fixes)}",
    )
