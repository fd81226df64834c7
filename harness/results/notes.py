"""What the filters left out of a table, and why, in words."""

import pandas as pd

from harness.results.filters import among, tasks_of
from harness.results.records import RunRecord
from harness.results.store import Store
from harness.results.stored_cell import StoredCell
from harness.results.table import UNIT, listed
from harness.suites import SEARCH_SUFFIX, rules_of
from harness.suites.rules import Group
from harness.suites.task import Definition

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


def replaced_data(store: Store, newest_first: list[RunRecord]) -> list[str]:
    """A note if the latest run has the same series as the one before it, with other values."""
    suite = newest_first[0].suite
    if not rules_of(suite).users_data or suite.endswith(SEARCH_SUFFIX):
        return []
    tasks = [store.task(run.cells[0].task) for run in newest_first[:2] if run.cells]
    if len(tasks) < 2 or tasks[0].panel.digest == tasks[1].panel.digest:
        return []
    new, old = (task.definition for task in tasks)
    if new.step_seconds != old.step_seconds or _series(new) != _series(old):
        return []
    return [
        f"These series have other values than in the previous run of {suite}, whose results "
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


def _series(definition: Definition) -> set[str]:
    return set().union(*definition.benchmarks.values())


def _groups(units: pd.DataFrame) -> str:
    return listed(sorted(zip(units["config"], units["benchmark"], strict=True)))
