"""From a results folder to the table of the rows that count."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from harness.choices import Names, choose_one
from harness.errors import HarnessError
from harness.results import filters, groups, notes
from harness.results.history import all_rows
from harness.results.import_checks import import_warnings
from harness.results.imported import Imported
from harness.results.records import Outcome, Planned, RunRecord
from harness.results.shards import settled_outcome
from harness.results.store import Store
from harness.results.stored_cell import StoredCell
from harness.results.table import ROW_STATUSES, Results, Source
from harness.suites import rules_of

_FOR_FILTERS = ["age", "task", "setup_digest", "entry_digest"]


class Choice(NamedTuple):
    """The rows that a reader asks for. Nothing named means all."""

    configs: Names = ()
    benchmarks: Names = ()
    models: Names = ()
    without: Names = ()
    only_latest_run: bool = False
    to_compare: bool = True


def read_results(
    store: Store,
    suite: str | None = None,
    *,
    configs: Names = (),
    benchmarks: Names = (),
    models: Names = (),
    without: Names = (),
    record: str | None = None,
    to_compare: bool = True,
) -> Results:
    """The results of a suite, by default the one that ran last.

    With a run's `record`, it is the folder as that run left it, on that run's series. Unless the
    entries are `to_compare`, they need not have the same series.
    """
    runs = store.runs(record)[::-1]
    suite, said = _chosen_suite(store, runs, suite)
    only_latest = bool(record) and suite == runs[0].suite
    runs = [run for run in runs if run.suite == suite]
    if runs[0].cells:
        said += notes.replaced_data(store.task(runs[0].cells[0].task), store, runs[1:])
    choice = Choice(configs, benchmarks, models, without, only_latest, to_compare)
    results = _rows_that_count(store, runs, store.imports(suite, record), choice)
    return replace(results, notes=said + results.notes)


def results_of(store: Store, cells: list[Planned]) -> Results:
    """These cells alone, whatever else the folder holds."""
    run = RunRecord(store.task(cells[0].task).definition.suite, "", "", cells)
    return _rows_that_count(store, [run], [], Choice())


def _rows_that_count(
    store: Store, runs: list[RunRecord], imports: list[Imported], choice: Choice
) -> Results:
    suite, rules = runs[0].suite, rules_of(runs[0].suite)
    if not (imports or any(run.cells for run in runs)):
        raise HarnessError(f"{store.root} has lost its imports. Import them again.")
    rows, origins = all_rows(store, runs, imports)
    published = rules.published_series(item.config for item in imports) if imports else {}
    rows = filters.with_standing(rows)
    if choice.only_latest_run:
        rows = groups.of_latest_run(rows)
        offered = list(groups.groups_of(filters.tasks_of(rows[rows["age"] == 0])))
    else:
        offered = list(groups.groups_of(filters.tasks_of(rows)) | published)
    in_scope, chosen_groups = groups.in_chosen_groups(
        rows, offered, choice.configs, choice.benchmarks
    )

    current = filters.on_latest_data(in_scope)
    unchanged = filters.of_latest_entry(current)
    latest = filters.latest_on_each_series(unchanged)
    outcomes = _outcomes(store, latest, origins)
    finished = filters.of_finished_seeds(_with_status(latest, outcomes))
    if finished.empty:
        waiting = notes.left_out("not finished", latest, finished)
        raise HarnessError(" ".join([f"{store.root} has no results to show.", *waiting]))
    listed = filters.beside_runs(filters.of_chosen_entries(finished, choice.models, choice.without))
    rows = filters.shared_with_imports(listed) if choice.to_compare else listed

    sources = _sources(rows, origins, outcomes)
    said = notes.not_published(rows, published)
    said += notes.on_other_data(in_scope, current)
    said += notes.left_out("ran as another version", current, unchanged)
    said += notes.left_out("not finished", latest, finished)
    said += notes.on_cells([cell for cell in sources.values() if isinstance(cell, StoredCell)])
    if not published:  # a config that only outdated or unchosen entries ran on is not missed
        gone = _configs(current) - _configs(unchanged) | _configs(finished) - _configs(rows)
        chosen_groups = [group for group in chosen_groups if group[0] not in gone]
    return Results(
        store,
        suite,
        rules,
        rows.drop(columns=_FOR_FILTERS).reset_index(drop=True),
        sources,
        groups.expected_series(current, chosen_groups, published),
        groups.behaviours_of(filters.tasks_of(current)),
        said,
        import_warnings(list(sources.values()), rows) + notes.not_shared(listed, rows),
    )


def _configs(rows: pd.DataFrame) -> set[str]:
    return set(rows["config"].unique())


def _chosen_suite(store: Store, runs: list[RunRecord], name: str | None) -> tuple[str, list[str]]:
    """The suite that `name` means, and a note on any others. A file's name will do for its own."""
    if not runs:
        raise HarnessError(f"{store.root} holds no results yet. Make some with `harness run`.")
    suites = list(dict.fromkeys(run.suite for run in runs))
    if len(of_file := [suite for suite in suites if suite.rpartition("@")[0] == name]) == 1:
        (name,) = of_file
    suite = choose_one(f"suite in {store.root} named", name, suites) if name else suites[0]
    others = ", ".join(other for other in suites if other != suite)
    return suite, [f"This folder also holds {others}: choose with --suite."] if others else []


def _outcomes(
    store: Store, rows: pd.DataFrame, origins: list[Planned | Imported]
) -> dict[int, Outcome | None]:
    """Of each cell that has rows, by `source_id`. An unfinished one has None."""
    wanted = ((number, origins[number]) for number in rows["source_id"].unique().tolist())
    return {n: settled_outcome(store, cell) for n, cell in wanted if isinstance(cell, Planned)}


def _with_status(rows: pd.DataFrame, outcomes: dict[int, Outcome | None]) -> pd.DataFrame:
    """The rows with their cells' status. Imported rows came with theirs."""
    statuses = {n: outcome.status if outcome else "unfinished" for n, outcome in outcomes.items()}
    of_cells = rows["source_id"].map(statuses).to_numpy(object)
    given = rows["status"].to_numpy(object) if "status" in rows else None
    status = np.where(rows["source"] == "run", of_cells, given)  # type: ignore[arg-type]
    return rows.assign(status=pd.Categorical(status, ROW_STATUSES))


def _sources(
    rows: pd.DataFrame,
    origins: list[Planned | Imported],
    outcomes: dict[int, Outcome | None],
) -> dict[int, Source]:
    sources: dict[int, Source] = {}
    first_rows = rows.drop_duplicates("source_id")[["source_id", "task", "reference"]]
    for number, task, reference in first_rows.itertuples(index=False):
        origin = origins[number]
        if isinstance(origin, Imported):
            sources[number] = origin
        elif outcome := outcomes[number]:
            sources[number] = StoredCell(origin, outcome, task, reference)
    return sources
