"""Rows' values put in their cells, and what becomes of several for one cell."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from harness.data.tables import limits
from harness.data.tables.clock import Clock
from harness.data.tables.codes import Codes
from harness.data.tables.names import listed, quoted
from harness.data.tables.numbers import read_numbers
from harness.data.tables.parts import Part
from harness.data.tables.stamps import shown
from harness.data.tables.steps import SECOND
from harness.errors import HarnessError
from harness.options import Duplicates

Values = NDArray[np.float64]
Indices = NDArray[np.int64]
Rule = Duplicates | Literal["min"] | None
# Series are padded to the whole clock if that makes at most this many times their cells.
_MOST_PADDING = 1.25


@dataclass(frozen=True, eq=False)
class Feed:
    """A column of a part. `series` has the series of each of its ids, `slots` each row's step."""

    part: Part
    column: str
    series: Indices
    slots: Codes

    def pieces(self, zeros: Indices) -> Iterator[tuple[slice, Indices, Indices, Values]]:
        """Some of the sheet's rows, those among them that have a value, their cells and values."""
        part, ids = self.part, self.part.roles.ids
        origins = ids.codes.mapped(zeros[self.series]) if ids else None
        for rows, values in read_numbers(part.sheet, self.column, part.decimal or "point"):
            own = zeros[self.series] if origins is None else origins[rows]
            cells = np.add(own, self.slots[rows], dtype=np.int64)
            present = np.flatnonzero(~np.isnan(values))
            if len(present) < len(values):
                cells, values = cells[present], values[present]
            yield rows, present, cells, values


@dataclass(frozen=True, eq=False)
class Cells:
    """The series end to end in a flat array, each from its step in `starts` to that in `stops`."""

    names: list[str]
    clock: Clock
    feeds: list[Feed]
    starts: Indices
    stops: Indices

    @classmethod
    def of(cls, parts: list[Part], names: list[str], clock: Clock, padded: bool) -> "Cells":
        """If `padded`, every series has all steps of the clock."""
        index, feeds = {name: number for number, name in enumerate(names)}, []
        for part, slots in zip(parts, clock.slots, strict=True):
            series = np.array([index[name] for name in part.names])
            by_column = np.split(series, len(part.roles.targets))
            pairs = zip(part.roles.targets, by_column, strict=True)
            by_row = part.stamps.codes.mapped(slots)
            feeds += [Feed(part, column, own, by_row) for column, own in pairs]
        starts, stops = np.zeros(len(names), np.int64), np.full(len(names), len(clock.utc))
        layers = 1 + len(parts[0].roles.past) + len(parts[0].roles.future)
        filled = float(sum(feed.part.sheet.rows for feed in feeds))
        if spacing := clock.grid.spacings[1]:
            filled *= spacing / (clock.grid.step.seconds * SECOND)
        if not padded and stops.sum() > min(_MOST_PADDING * filled, limits.MAX_VALUES / layers):
            starts, stops = stops, starts
            for feed in feeds:
                ids = feed.part.row_ids.mapped(feed.series)
                for rows in ids.pieces:
                    series, steps = ids[rows].astype(int), feed.slots[rows].astype(int)
                    np.minimum.at(starts, series, steps)
                    np.maximum.at(stops, series, steps + 1)
        limits.check_count(
            clock.timing.label,
            int((stops - starts).sum()) * layers,
            limits.MAX_VALUES,
            f"values (in {len(names):,} series, with their gaps and covariates)",
            "Choose fewer with --series, or give a longer --step",
        )
        return cls(names, clock, feeds, starts, stops)

    @cached_property
    def ends(self) -> Indices:
        """The cell after each series' last."""
        return np.cumsum(self.stops - self.starts)

    @cached_property
    def zeros(self) -> Indices:
        """What turns a step of each series into its cell."""
        return self.ends - self.stops

    def split(self, flat: Values) -> Iterator[tuple[int, Values]]:
        """Each series' first step and a view of its values."""
        bounds = self.starts.tolist(), (self.zeros + self.starts).tolist(), self.ends.tolist()
        return ((start, flat[first:end]) for start, first, end in zip(*bounds, strict=True))

    def of_covariate(self, role: str, number: int) -> "Cells":
        """Each series takes a covariate from its own rows."""
        feeds = [replace(f, column=getattr(f.part.roles, role)[number]) for f in self.feeds]
        return replace(self, feeds=feeds)

    def place(self, rule: Rule) -> "Placed":
        """With no rule, values that share a cell must be equal."""
        size, count = int(self.ends[-1]), 0
        flat = np.zeros(size) if rule in ("sum", "mean") else np.full(size, np.nan)
        counts = np.zeros(size if rule in ("sum", "mean") else 0, np.int32)
        least, most = np.iinfo(np.int64).min, np.iinfo(np.int64).max
        latest = np.full(size if rule in ("first", "last") else 0, least)
        firsts, lasts = np.full(len(self.names), most), np.full(len(self.names), least)
        pieces = ((feed, *piece) for feed in self.feeds for piece in feed.pieces(self.zeros))
        for feed, rows, present, cells, values in pieces:
            count, stamps = count + len(cells), feed.part.stamps
            if any(self.clock.grid.spacings):
                times = (stamps.wall if self.clock.grid.on_wall else stamps.utc)[stamps.codes[rows]]
                series = feed.series[feed.part.row_ids[rows]][present]
                np.minimum.at(firsts, series, times[present])
                np.maximum.at(lasts, series, times[present])
            if rule in ("sum", "mean"):
                np.add.at(flat, cells, values)
                np.add.at(counts, cells, np.int32(1))
            elif rule in ("max", "min"):
                (np.fmax if rule == "max" else np.fmin).at(flat, cells, values)
            elif rule:
                # By time, then by the order of the rows. The first is the last with both reversed.
                way = 1 if rule == "last" else -1
                times, before = way * stamps.utc[stamps.codes[rows][present]], latest[cells]
                np.maximum.at(latest, cells, times)
                wins = np.flatnonzero((times == latest[cells]) & ((times > before) | (way > 0)))
                flat[cells[wins[::way]]] = values[wins[::way]]
            else:
                earlier = flat[cells]
                flat[cells[::-1]] = np.where(np.isnan(earlier), values, earlier)[::-1]
                if (clashes := cells[flat[cells] != values]).size:
                    raise self._conflict(int(clashes[0]))
        if rule == "mean":
            np.divide(flat, counts, out=flat, where=counts > 1)
        if rule in ("sum", "mean"):
            flat[counts == 0] = np.nan
        return Placed(flat, count - int(np.count_nonzero(flat == flat)), firsts, lasts)

    def _conflict(self, cell: int) -> HarnessError:
        number = np.searchsorted(self.ends, cell, "right")
        found = [
            (feed, rows.start + int(present[index]), float(values[index]))
            for feed in self.feeds
            if number in feed.series
            for rows, present, cells, values in feed.pieces(self.zeros)
            for index in np.flatnonzero(cells == cell)
        ]
        feed, row, value = found[0]
        other, other_row, other_value = next(item for item in found if item[2] != value)
        (stamp,) = feed.part.stamps.codes[row : row + 1]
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
        if unused := part.roles.unused:
            fixes.append(f"If {listed(unused)} tells series apart, add it to --id-column.")
        elif not part.roles.ids and len(part.roles.targets) > 1:
            fixes.append("If a column names the series, give it as --id-column.")
        what = "values" if feed.column in part.roles.targets else f"values of {quoted(feed.column)}"
        return part.sheet.fault(
            row,
            f"the time {shown(part.stamps.wall[stamp])} is repeated: the series "
            f"{quoted(self.names[number])} has {len(found)} {what} for that step, and they "
            f"conflict ({value:.15g} here, {other_value:.15g} at {elsewhere}). {' '.join(fixes)}",
        )


@dataclass(frozen=True, eq=False)
class Placed:
    """The flat values, and how many shared a cell.

    Where steps gather rows, `firsts` and `lasts` are the times of each series' outermost values.
    """

    values: Values
    repeats: int
    firsts: Indices
    lasts: Indices
