"""A user's data as a panel, with an account of how it was understood."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.data.panel import Panel
from harness.data.tables import limits
from harness.data.tables.clock import Clock, make_clock
from harness.data.tables.counters import look_for_counters, take_increases
from harness.data.tables.edges import trim
from harness.data.tables.names import listed, natural_order, quoted
from harness.data.tables.parts import Part, read_parts, row_intervals
from harness.data.tables.placing import Feed, Values, place
from harness.data.tables.reading import Reading
from harness.data.tables.sources import FRAME, open_sheets
from harness.data.tables.stamps import COUNTED, shown
from harness.data.tables.steps import Step, guess_step
from harness.errors import HarnessError
from harness.options import Duplicates, Files

Account = list[tuple[str, str]]
_LINES_A_TOPIC = 3


@dataclass(frozen=True, eq=False)
class Dataset:
    """`local_times` is each step's wall clock, or None where the steps are only counted."""

    label: str
    panel: Panel
    step: Step
    local_times: NDArray[np.datetime64] | None
    account: Account


def read_dataset(source: object, reading: Reading) -> Dataset:
    """`source` is a path or a data frame."""
    if reading.counters and (reading.gaps == "zero" or reading.duplicates in ("sum", "mean")):
        raise HarnessError(
            "--counters: a running total cannot be added up or filled with zeros. Drop --gaps "
            "zero and --duplicates: a longer --step needs neither."
        )
    label = str(source) if isinstance(source, Path) else FRAME
    sheets, other_files = open_sheets(source, reading)
    parts, files = read_parts(label, sheets, reading)
    clock = make_clock(label, parts, reading)
    names = sorted({name for part in parts for name in part.names}, key=natural_order)
    # Counters are compared from poll to poll, however long the step.
    polls = clock
    if reading.counters and clock.gathering:
        own_step = guess_step(label, row_intervals(parts))
        polls = make_clock(label, parts, reading.changed(step=str(own_step)))
    layers = 1 + len(parts[0].roles.past) + len(parts[0].roles.future)
    limits.check_count(
        label,
        len(names) * len(polls.utc) * layers,
        limits.MAX_VALUES,
        f"values ({len(names):,} series of {len(polls.utc):,} steps, with gaps and covariates)",
        "Choose fewer with --series, or give a longer --step",
    )
    values, repeats = place(_target_feeds(parts, names, polls), names, polls, reading.duplicates)
    if reading.counters:
        values, restarts = take_increases(values, polls, clock)
        counters: str | None = f"each step's increase; {restarts:,} restarts count as missing"
        if restarts and np.isnan(values).all():
            raise HarnessError(
                f"{label}: its counters wrap or restart in every step of {clock.step}. Give a "
                "shorter --step, or export 64-bit counters such as ifHCInOctets."
            )
    else:
        counters = look_for_counters(values)
    feeds = _target_feeds(parts, names, clock)
    span, incomplete = trim(parts, feeds, values, clock, reading)
    if span.start == span.stop:
        raise HarnessError(
            f"{label}: its rows fill no whole step of {clock.step}. Give a shorter --step."
            if incomplete
            else f"{label}: there are no values for {listed(names)}. Check the --target."
        )
    values = values[:, span]
    is_total = reading.duplicates == "sum" or polls is not clock
    rule: Duplicates | None = "mean" if is_total else reading.duplicates
    past, future = (_covariates(feeds, role, names, clock, rule) for role in ("past", "future"))
    account = [("skipped", f"{listed(other_files)}: no CSV, TSV or Parquet")] * bool(other_files)
    account += _account(parts, files, reading)
    account.append(("step", f"{clock.step}{clock.remark} (--step)"))
    wall = clock.wall[span]
    size = f"{len(names):,} series, {len(wall):,} steps"
    account.append(("span", f"{size} from {shown(wall[0])} to {shown(wall[-1])}"))
    if repeats:
        how = f"combined by {reading.duplicates}" if reading.duplicates else "equal, counted once"
        account.append(("repeats", f"{repeats:,} values share a step: {how} (--duplicates)"))
    if incomplete:
        cause = "of a first or last step lack some of their rows"
        account.append(("totals", f"{incomplete:,} {cause}, and count as missing (--step)"))
    if counters:
        account.append(("counters", f"{counters} (--counters)"))
    account.append(("gaps", f"{_settle_gaps(values, names, reading.gaps == 'zero')} (--gaps)"))
    panel = Panel(
        names,
        values,
        clock.utc[span].astype("datetime64[us]"),
        *(None if layer is None else layer[..., span] for layer in (past, future)),
    )
    counted = parts[0].stamps.form == COUNTED
    return Dataset(label, panel, clock.step, None if counted else wall.astype("M8[us]"), account)


def _target_feeds(parts: list[Part], names: list[str], clock: Clock) -> list[Feed]:
    row_of, feeds = {name: row for row, name in enumerate(names)}, []
    for part, slots in zip(parts, clock.slots, strict=True):
        rows = np.array([row_of[name] for name in part.names])
        if part.roles.ids:
            feeds.append(Feed(part, part.roles.targets[0], rows, slots))
        else:
            feeds += [
                Feed(part, c, rows[n : n + 1], slots) for n, c in enumerate(part.roles.targets)
            ]
    return feeds


def _covariates(
    targets: list[Feed], role: str, names: list[str], clock: Clock, rule: Duplicates | None
) -> Values | None:
    """Each series takes them from the rows that hold its values."""
    layers = []
    for index in range(len(getattr(targets[0].part.roles, role))):
        feeds = [Feed(f.part, getattr(f.part.roles, role)[index], f.rows, f.slots) for f in targets]
        layers.append(place(feeds, names, clock, rule)[0])
    return np.stack(layers, axis=1) if layers else None


def _settle_gaps(values: Values, names: list[str], as_zero: bool) -> str:
    missing = np.isnan(values)
    if not (total := int(missing.sum())):
        return "none"
    if as_zero:
        values[missing] = 0.0
        return f"{total:,} steps have no value, and count as no traffic"
    counts = missing.sum(axis=1)
    return (
        f"{total:,} of {missing.size:,} values are missing, and are not scored; most in "
        f"{quoted(names[counts.argmax()])}: {counts.max():,}"
    )


def _account(parts: list[Part], files: Files, reading: Reading) -> Account:
    def times(part: Part) -> str:
        has_offsets = not np.array_equal(part.stamps.utc, part.stamps.wall)
        zone = reading.time_zone or ("as stamped" if has_offsets else "unknown, taken as UTC")
        return f"{part.stamps.form} (--date-order, --time-format); local time {zone} (--time-zone)"

    kind = "each with series of its own" if files == "series" else "joined by the series' names"
    topics = {
        "files": [f"{len(parts):,}, {kind} (--files)"] * (len(parts) > 1),
        "text": [note for part in parts for note in part.sheet.notes],
        "columns": [str(part.roles) for part in parts],
        "numbers": [f"decimal {part.decimal} (--decimal)" for part in parts if part.decimal],
        "times": [times(part) for part in parts],
    }
    return [(topic, line) for topic, lines in topics.items() for line in _shortened(lines)]


def _shortened(lines: list[str]) -> list[str]:
    kept = list(dict.fromkeys(lines))[:_LINES_A_TOPIC]
    others = sum(line not in kept for line in lines)
    return kept + [f"and otherwise in {others:,} more of the files"] * bool(others)
