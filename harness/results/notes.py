"""What the filters left out of a table, and why, in words."""

import pandas as pd

from harness.results.filters import among, tasks_of
from harness.results.records import RunRecord
from harness.results.store import Store
from harness.results.stored_cell import StoredCell
from harness.results.table import UNIT, listed
from harness.suites import SEARCH_SUFFIX, rules_of
from harness.suites.rules import Group
from harness.suites.task import Task

_ENTRY_ON_SERIES = ["model", "config", "series"]


def left_out(reason: str, before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    """A note on the entries that a filter took from some series altogether, if there are any."""
    if len(before) == len(after):
        return []
    runs = before[~before["reference"] & (before["source"] == "run")]
    lost = runs[~among(runs, after[after["source"] == "run"], _ENTRY_ON_SERIES)]
    pairs = lost[["model", "config"]].drop_duplicates().to_numpy()
    names = ", ".join(sorted(f"{entry} on {config}" for entry, config in pairs))
    return [f"Left out, {reason}: {names}. Run them again to include them."] if names else []


def on_other_data(before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    """As `left_out`, without the series that are gone from a later edition of the same data."""
    if len(before) == len(after):
        return []
    kept = among(before, after, ["config", "series"])
    has_later_edition = before["task"].isin(tasks_of(before[kept]))
    return left_out("ran on other data or windows", before[kept | ~has_later_edition], after)


def replaced_data(task: Task, store: Store, earlier: list[RunRecord]) -> list[str]:
    """A note if a user's series have other data than in the latest of the `earlier` runs."""
    suite = task.definition.suite
    previous = next((run for run in earlier if run.suite == suite and run.cells), None)
    if not previous or not rules_of(suite).users_data or suite.endswith(SEARCH_SUFFIX):
        return []
    old = store.task(previous.cells[0].task)
    same_step = old.definition.step_seconds == task.definition.step_seconds
    if not same_step or old.panel.digest == task.panel.digest:
        return []
    then, now = old.panel.series_digests, task.panel.series_digests
    if not (changed := sum(then[name] != now[name] for name in then.keys() & now.keys())):
        return []
    return [
        f"{changed:,} series have other data than in the previous run of {suite}, whose results "
        "these replace. To keep both, give each data its own --name (in Python, name=)."
    ]


def not_shared(before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    """A warning on the series that were left out because the imported scores lack them."""
    if len(before) == len(after):
        return []
    lost = before.drop(after.index)[UNIT].drop_duplicates()
    return [
        f"Left out for every entry: {len(lost)} series in {_groups(lost)}, which the import lacks."
    ]


def not_published(rows: pd.DataFrame, published: dict[Group, list[str]]) -> list[str]:
    """A note on the imported series that are not the suite's, where no entry ran here."""
    if (rows["source"] == "run").any():
        return []
    units = rows[UNIT].drop_duplicates()
    foreign = units[[name not in published[c, b] for c, b, name in units.to_numpy()]]
    if foreign.empty:
        return []
    return [
        f"{len(foreign)} imported series, in {_groups(foreign)}, are not among those that the "
        "suite runs."
    ]


def on_cells(cells: list[StoredCell]) -> list[str]:
    """Notes on how the cells that count were run and stored."""
    said = []
    if unsealed := sorted({cell.entry for cell in cells if cell.unsealed}):
        said.append(f"Not isolated, and so able to read their answers: {', '.join(unsealed)}.")
    if sampled := sorted({cell.config for cell in cells if cell.task.definition.windows.sampled}):
        said.append(
            f"Too many forecasts to store on {', '.join(sampled)}: TFB's metrics cover every "
            "window, and all else only the stored ones, which do not overlap."
        )
    return said


def _groups(units: pd.DataFrame) -> str:
    return listed(sorted(zip(units["config"], units["benchmark"], strict=True)))
