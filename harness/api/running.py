"""Running entries on a suite."""

import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, Unpack

import pandas as pd

from harness.api.opening import Recorded
from harness.api.reading import rank, scores
from harness.api.searching import Pairs, searched_pairs, trial_pairs
from harness.api.settings import (
    Device,
    RuntimeName,
    check_count,
    checked_device,
    checked_limits,
    checked_runtimes,
)
from harness.choices import Names, as_mapping, as_path
from harness.errors import HarnessError
from harness.execution.cell import Site
from harness.execution.cluster import Cluster
from harness.execution.jobs import Job
from harness.execution.machine import run_here
from harness.execution.plan import Cell, plan_cells
from harness.execution.runner import EVERY_WINDOW_FAILED, Executor, is_done, pending_jobs, run_jobs
from harness.execution.search import candidates
from harness.execution.selection import File, Files, Selector
from harness.execution.unread import may_ignore_params, refuse_unread
from harness.options import TaskOptions
from harness.progress import Progress
from harness.results.notes import replaced_data
from harness.results.records import Outcome
from harness.results.store import Store
from harness.scoring.metrics import MetricChoice
from harness.scoring.streaming import Tally
from harness.suites import rules_of
from harness.suites.choice import given_options, select_tasks
from harness.suites.task import Task

MAX_SEEDS = 1000
_MEASURED = ("start_seconds", "fit_seconds", "forecast_seconds", "peak_memory_bytes")


@dataclass(frozen=True)
class Run(Recorded):
    """`cells` has a row for each cell: its status, message, times and peak memory.

    `scores` and `rank` take the options of those calls. They show every entry that `out` held when
    this run was made, on this run's series. Later runs do not change them.
    """

    suite: str
    cells: pd.DataFrame

    @property
    def ok(self) -> bool:
        return not (self.cells["status"] == "failed").any()

    def scores(self, **options: Any) -> pd.DataFrame:
        return scores(self, **options)

    def rank(self, metric: MetricChoice | None = None, **options: Any) -> pd.DataFrame:
        return rank(self, metric=metric, **options)


def run(
    models: Names = (),
    *,
    images: Names = (),
    entries: Files = (),
    forecasters: Mapping[str, object] | None = None,
    params: Mapping[str, object] | None = None,
    search: Mapping[str, Iterable[object]] | None = None,
    seeds: int = 1,
    floors: bool = True,
    runtime: RuntimeName = "auto",
    device: Device = "auto",
    cores: int | None = None,
    timeout: float | None = None,
    memory_gib: float | None = None,
    cluster: str | None = None,
    cluster_config: File | None = None,
    shard: str = "1/1",
    dry_run: bool = False,
    out: File = "results",
    progress: bool = True,
    **task_options: Unpack[TaskOptions],
) -> Run:
    """Run the cells that `out` does not hold yet. The arguments are those of `harness run`.

    `forecasters` names adapters, as classes or instances, that run unisolated in this process.
    Bad input raises HarnessError. A cell that fails does not: see `Run.ok` and `Run.cells`.
    """
    given_options(task_options, TaskOptions, others=inspect.signature(run).parameters)
    check_count("--seeds", seeds, 1, MAX_SEEDS)
    check_count("--cores", cores, 1, 4096)
    share, limits = _share(shard), checked_limits(timeout, memory_gib)
    config = as_path("cluster_config", cluster_config) if cluster_config else None
    workers = Cluster.named(cluster or "", config, cores) if cluster or config else None
    reporter = Progress(progress)
    runtimes = checked_runtimes(runtime, reporter)
    selector = Selector(runtimes, reporter, task_options.get("suite"))
    chosen = selector.select(models, images, entries, forecasters, params)
    groups = candidates(chosen, as_mapping("search", search))
    references = selector.floors(chosen) if floors else []
    tasks = select_tasks(reporter, **task_options)
    place, gpu = checked_device(device), workers.has_gpu() if workers else None
    store = (Store if dry_run else Store.create)(as_path("out", out))
    site = Site(store, limits, Tally, reporter)
    execute: Executor = (
        partial(workers.execute, site=site, runtime=runtime)
        if workers
        else partial(run_here, site=site, cores=cores)
    )

    def plan(pairs: Pairs, seeds: int = 1) -> list[Cell]:
        cells = plan_cells(pairs, seeds, place, runtimes, reporter, gpu, dry_run)
        return [_isolated_if_done(cell, store) for cell in cells]

    def run_cells(cells: list[Cell]) -> Run:
        suite, pending = cells[0].task.definition.suite, pending_jobs(cells, store, share)
        if dry_run:
            record, rows = None, [_plan_row(cell, jobs, cluster) for cell, jobs in pending.items()]
        else:
            for task in dict.fromkeys(cell.task for cell in cells):
                store.add_task(task)
            # These go before the record, so that a refused parameter leaves no row behind.
            early = {cell: jobs for cell, jobs in pending.items() if may_ignore_params(cell)}
            outcomes = run_jobs(early, store, execute, reporter) if early else {}
            refuse_unread(outcomes)
            for note in _replaced_data(cells[0].task, store):
                reporter.note(note)
            record = store.add_run(suite, [cell.record for cell in cells])
            others = {cell: jobs for cell, jobs in pending.items() if cell not in early}
            outcomes |= run_jobs(others, store, execute, reporter)
            rows = [_row(cell, outcomes[cell], reused=not jobs) for cell, jobs in pending.items()]
        table = pd.DataFrame(rows, columns=None if rows else ["status"])
        return Run(store.root, record, suite, table)

    if all(len(group) == 1 for group in groups):
        return run_cells(plan([*product([*chosen, *references], tasks)], seeds))
    if share != (1, 1):
        raise HarnessError("--search needs all its trials before it goes on. Drop --shard.")
    trials = plan(trial_pairs(groups, tasks))
    if dry_run:
        reporter.note("These are the trials. Each entry's best setting then runs on the test part.")
        return run_cells(trials)
    run_cells(trials)
    pairs = searched_pairs(groups, tasks, trials, store, reporter)
    return run_cells(plan([*pairs, *product(references, tasks)], seeds))


def _isolated_if_done(cell: Cell, store: Store) -> Cell:
    """A container's cell answers any request. Only the reverse is forbidden."""
    if cell.isolated or cell.entry.reference:
        return cell
    isolated = replace(cell, isolated=True)
    return isolated if store.has_forecasts(isolated.key) and is_done(isolated, store) else cell


def _replaced_data(task: Task, store: Store) -> list[str]:
    """Said at once, for a caller who never prints this run's table."""
    if not rules_of(task.definition.suite).users_data:
        return []
    return replaced_data(task, Store(store.root, lazy=True), store.runs()[::-1])


def _share(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", str(text).replace(" ", ""))
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise HarnessError(f"--shard {text}: give I/N, with I from 1 to N, such as 2/8.")
    return int(match[1]), int(match[2])


def _named(cell: Cell) -> dict[str, object]:
    return {"model": cell.entry.name, "config": cell.task.definition.config, "seed": cell.seed}


def _plan_row(cell: Cell, jobs: list[Job], cluster: str | None) -> dict[str, object]:
    where = {"where": cluster or "here", "runtime": cell.runtime.name, "device": cell.device}
    status = {"status": "to run" if jobs else "done", "jobs": len(jobs)}
    return _named(cell) | status | where | {"key": cell.key}


def _row(cell: Cell, outcome: Outcome | None, reused: bool) -> dict[str, object]:
    row = _named(cell) | {"status": outcome.status if outcome else "unfinished"}
    if outcome:
        row |= {
            name: getattr(outcome, name) for name in ("message", "runtime", "device", *_MEASURED)
        }
        row |= {f"{name}_windows": outcome.windows.get(name, 0) for name in ("fallback", "failed")}
        if outcome.failed_every_window:
            row |= {"status": "failed", "message": EVERY_WINDOW_FAILED}
    return row | {"reference": cell.entry.reference, "reused": reused, "key": cell.key}
