"""A user's data as a panel, with an account of how it was understood."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from harness.data.panel import Panel
from harness.data.tables.clock import make_clock
from harness.data.tables.counters import count_counters, take_increases
from harness.data.tables.covariates import read_future
from harness.data.tables.edges import Edges, clear_partial_steps, cropped, survey
from harness.data.tables.names import listed, natural_order, quoted
from harness.data.tables.parts import Part, read_parts
from harness.data.tables.placing import Cells, Indices, Values
from harness.data.tables.reading import Reading
from harness.data.tables.seal import Seal
from harness.data.tables.sources import FRAME, open_sheets
from harness.data.tables.stamps import shown
from harness.data.tables.steps import Step
from harness.errors import HarnessError
from harness.options import Duplicates, Files

Account = list[tuple[str, str]]
_LINES_A_TOPIC = 3


@dataclass(frozen=True, eq=False)
class Dataset:
    """`local_times` is each step's wall clock, or None where the steps are only counted.

    Whoever splits the panel must have the `seal` check that split.
    """

    label: str
    panel: Panel
    step: Step
    local_times: NDArray[np.datetime64] | None
    account: Account
    seal: Seal


def read_dataset(source: object, reading: Reading) -> Dataset:
    """`source` is a path or a data frame."""
    as_zero = reading.gaps == "zero"
    if reading.counters and (as_zero or reading.duplicates in ("sum", "mean")):
        raise HarnessError(
            "--counters: a running total cannot be added up or filled with zeros. Drop --gaps "
            "zero and --duplicates: a longer --step needs neither."
        )
    label = str(source) if isinstance(source, Path) else FRAME
    sheets, other_files = open_sheets(source, reading)
    parts, files = read_parts(label, sheets, reading)
    clock, roles = make_clock(label, parts, reading), parts[0].roles
    names = sorted({name for part in parts for name in part.names}, key=natural_order)
    padded = as_zero or bool(roles.future)
    cells, clocks = Cells.of(parts, names, clock, padded), [clock]

    @cache
    def polls() -> Cells:
        """The cells of the rows' own step, where the clock's step gathers several."""
        if not any(clock.grid.spacings):
            return cells
        clocks.append(make_clock(label, parts, reading.changed(step=None), lenient=True))
        return Cells.of(parts, names, clocks[-1], padded)

    values, edges, notes = _values(cells, polls() if reading.counters else None, reading)
    firsts, stops, counts = survey(cells, values)
    if not counts.any():
        raise HarnessError(
            f"{label}: its rows fill no whole step of {clock.grid.step}. Give a shorter --step."
            if edges.cleared
            else f"{label}: there are no values for {listed(names)}. Check the --target."
        )
    # Rows with no value lengthen the data only as no traffic, and not if they hold the future.
    start = edges.whole.start if as_zero else int(firsts.min())
    stop = edges.whole.stop if as_zero and not roles.future else int(stops.max())
    is_total = reading.duplicates == "sum" or (reading.counters and polls() is not cells)
    rule: Duplicates | None = "mean" if is_total else reading.duplicates
    past = [cells.of_covariate("past", n).place(rule).values for n in range(len(roles.past))]
    future = [
        read_future(number, cells, polls, rule, as_zero) for number in range(len(roles.future))
    ]
    layers = np.stack(past) if past else None, np.stack([f for f, _ in future]) if future else None
    panel = _panel(cells, start, stop, values, *layers)

    account = [("skipped", f"{listed(other_files)}: no CSV, TSV or Parquet")] if other_files else []
    wall = clock.wall[start:stop]
    size = f"{len(names):,} series, {len(wall):,} steps"
    account += [
        *_account(parts, files, reading),
        ("step", f"{clock.grid.step}{clock.grid.remark} (--step)"),
        ("span", f"{size} from {shown(wall[0])} to {shown(wall[-1])}"),
        *notes,
    ]
    if not reading.counters and (count := count_counters(panel)):
        advice = "hardly ever fall. If they are running totals, say so (--counters)"
        account.append(("counters", f"{count:,} series {advice}"))
    lengths = np.full_like(counts, len(wall)) if as_zero else np.maximum(stops - firsts, 0)
    account.append(("gaps", f"{_gaps(names, lengths, lengths - counts, as_zero)} (--gaps)"))
    if as_zero:
        panel.values[np.isnan(panel.values)] = 0.0
    deciding = {column: step for column, (_, step) in zip(roles.future, future, strict=True)}
    first_values = dict(zip(names, firsts.tolist(), strict=True)) if as_zero else {}
    local_times = wall.astype("M8[us]") if clock.timing.has_dates else None
    seal = Seal(clocks, start, deciding, first_values, edges.cleared_ends)
    pa.default_memory_pool().release_unused()
    return Dataset(label, panel, clock.grid.step, local_times, account, seal)


def _values(cells: Cells, polls: Cells | None, reading: Reading) -> tuple[Values, Edges, Account]:
    """The flat values, their edges, and what was done. Counters have `polls`."""
    placed, notes = (polls or cells).place(reading.duplicates), []
    if placed.repeats:
        how = f"combined by {reading.duplicates}" if reading.duplicates else "equal, counted once"
        notes.append(("repeats", f"{placed.repeats:,} values share a step: {how} (--duplicates)"))
    if polls is None:
        edges = clear_partial_steps(cells, placed, reading.gaps == "zero")
        if edges.cleared:
            cause = "of a first or last step lack some of their rows"
            notes.append(("ends", f"{edges.cleared:,} {cause}, and count as missing (--step)"))
        return placed.values, edges, notes
    values, restarts = take_increases(placed.values, polls, cells)
    if restarts and np.isnan(values).all():
        raise HarnessError(
            f"{cells.clock.timing.label}: its counters wrap or restart in every step of "
            f"{cells.clock.grid.step}. Give a shorter --step, or export 64-bit counters such as "
            "ifHCInOctets."
        )
    increases = f"each step's increase; {restarts:,} restarts count as missing (--counters)"
    return values, Edges(range(len(cells.clock.utc))), [*notes, ("counters", increases)]


def _panel(
    cells: Cells, start: int, stop: int, values: Values, past: Values | None, future: Values | None
) -> Panel:
    """The series from one step of the clock to another."""
    starts, stops = cells.starts.clip(start, stop), cells.stops.clip(start, stop)
    values = cropped(cells, values, starts, stops)
    layers = (
        None if flat is None else cropped(cells, flat, starts, stops) for flat in (past, future)
    )
    times = cells.clock.utc[start:stop].astype("datetime64[us]")
    return Panel.ragged(cells.names, values, times, starts - start, stops - starts, *layers)


def _gaps(names: list[str], lengths: Indices, missing: Indices, as_zero: bool) -> str:
    if not missing.any():
        return "none"
    if as_zero:
        return f"{missing.sum():,} steps have no value, and count as no traffic"
    return (
        f"{missing.sum():,} of {lengths.sum():,} values are missing, and are not scored; most in "
        f"{quoted(names[missing.argmax()])}: {missing.max():,}"
    )


def _account(parts: list[Part], files: Files, reading: Reading) -> Account:
    def times(part: Part) -> str:
        has_offsets = not np.array_equal(part.stamps.utc, part.stamps.wall)
        zone = reading.time_zone or ("as stamped" if has_offsets else "unknown, taken as UTC")
        return f"{part.stamps.form} (--date-order, --time-format); local time {zone} (--time-zone)"

    kind = "each with series of its own" if files == "series" else "joined by the series' names"
    topics = {
        "files": [f"{len(parts):,}, {kind} (--files)"] if len(parts) > 1 else [],
        "text": [note for part in parts for note in part.sheet.notes],
        "columns": [str(part.roles) for part in parts],
        "numbers": [f"decimal {part.decimal} (--decimal)" for part in parts if part.decimal],
        "times": [times(part) for part in parts],
    }
    return [(topic, line) for topic, lines in topics.items() for line in _shortened(lines)]


def _shortened(lines: list[str]) -> list[str]:
    kept = list(dict.fromkeys(lines))[:_LINES_A_TOPIC]
    others = sum(line not in kept for line in lines)
    return [*kept, f"and otherwise in {others:,} more of the files"] if others else kept
