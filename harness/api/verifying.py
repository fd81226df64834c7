"""Checking a results folder."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from harness.api.settings import Device, RuntimeName, check_count, checked_device, checked_runtimes
from harness.catalog.entries import Entry
from harness.checking import reruns
from harness.checking.findings import Finding
from harness.checking.integrity import CHECK, check_cells, config_of
from harness.checking.trial import Trials
from harness.choices import as_path
from harness.errors import HarnessError
from harness.execution.limits import Limits
from harness.execution.selection import File, Selector
from harness.progress import Progress
from harness.results.reading import read_results
from harness.results.records import Planned
from harness.results.store import Store
from harness.results.stored_cell import StoredCell


def verify(
    results: File = "results",
    *,
    rerun: int = 0,
    probe: bool = False,
    seed: int | None = None,
    runtime: RuntimeName = "auto",
    device: Device = "auto",
    progress: bool = True,
) -> pd.DataFrame:
    """Check each cell's hashes and scores. A row's `result` is pass, warn, fail or skip.

    `rerun` runs that many cells again and compares. `probe` runs a cell of each entry on disguised
    series. The samples cannot be foreseen unless a `seed` is given.
    """
    check_count("--rerun", rerun, 0)
    check_count("--seed", seed, 0)
    store, reporter = Store.open(as_path("results", results)), Progress(progress)
    found = list(check_cells(store))
    if rerun or probe:
        trials = Trials(
            checked_runtimes(runtime, reporter), checked_device(device), Limits(), reporter
        )
        sound = {cell.key for cell, finding in found if finding.result == "pass"}
        found += _run_samples(store, sound, rerun, probe, np.random.default_rng(seed), trials)
    rows = [
        {"entry": cell.entry, "config": config_of(store, cell), "seed": cell.seed}
        | finding._asdict()
        | {"key": cell.key}
        for cell, finding in found
    ]
    if all(finding.result == "skip" for _, finding in found):
        detail = "There is no cell to check: imported and failed ones have no forecasts."
        rows.append(Finding(CHECK, "fail", detail)._asdict())
    for check, wanted in (("rerun", rerun), ("probe", probe)):
        if (count := sum(finding.check == check for _, finding in found)) < wanted:
            detail = f"Only {count} cells could run: those that are sound, current and ranked."
            rows.append(Finding(check, "skip" if count else "fail", detail)._asdict())
    table = pd.DataFrame(rows, columns=["entry", "config", "seed", *Finding._fields, "key"])
    table = table.astype({"seed": "Int64"})
    return table


def _run_samples(
    store: Store,
    sound: set[str],
    rerun: int,
    probe: bool,
    random: np.random.Generator,
    trials: Trials,
) -> Iterator[tuple[Planned, Finding]]:
    selector = Selector(trials.runtimes, trials.progress)
    runs = store.runs()
    done = [
        cell
        for suite in dict.fromkeys(run.suite for run in runs if sound & {c.key for c in run.cells})
        for cell in read_results(store, suite).cells.values()
        if cell.key in sound and not cell.reference
    ]
    done = [done[index] for index in random.permutation(len(done))]
    one_each = {cell.entry: cell for cell in done}.values() if probe else ()

    def attempt(check: str, cell: StoredCell) -> Finding:
        try:
            entry = selector.from_recipe(cell.planned.recipe)
        except HarnessError as error:
            return Finding(check, "fail", str(error))
        if entry is None:
            return Finding(check, "skip", "A Python object cannot be run again.")
        if not entry.built_in and trials.runtimes.can_isolate(entry):
            entry = replace(entry, in_container=True)
        stored = store.forecasts(cell.key, cell.task, with_quantiles=check == "rerun")
        if check == "rerun":
            return _if_isolated(reruns.rerun(entry, cell, stored, trials), entry)
        return reruns.probe(entry, cell, stored, trials, random)

    yield from ((cell.planned, attempt("rerun", cell)) for cell in done[:rerun])
    for cell in one_each:
        finding = attempt("probe", cell)
        if (flagged := finding.detail.startswith(reruns.FLAGGED)) or finding.result == "pass":
            store.add_probe(cell.planned, flagged)
        yield cell.planned, finding


def _if_isolated(finding: Finding, entry: Entry) -> Finding:
    """Outside a container, code that reads its answers repeats them too."""
    if finding.result != "pass" or entry.built_in or entry.in_container:
        return finding
    detail = "It was not isolated, so this proves nothing. Verify it where an engine runs."
    return finding._replace(result="warn", detail=f"{finding.detail} {detail}")
