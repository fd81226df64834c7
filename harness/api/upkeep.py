"""Looking after a machine: examining it, freeing space, and preparing it for work offline."""

from collections.abc import Mapping
from itertools import product
from typing import Any, Unpack

import pandas as pd

from harness import paths
from harness.api.data import fetch_data
from harness.api.settings import RuntimeName, checked_runtimes
from harness.catalog.families import list_families
from harness.choices import Names
from harness.errors import CellFailure
from harness.execution.cell import prepare as prepare_cell
from harness.execution.plan import plan_cells
from harness.execution.selection import Files, Selector
from harness.options import TaskOptions
from harness.progress import Progress
from harness.runtimes.choice import Runtimes
from harness.suites.choice import select_tasks
from harness.suites.fetching import FETCHERS
from harness.upkeep.clean import cached_items, clear_leftovers, engine_items
from harness.upkeep.doctor import examine

_WHICH_DATA = ("configs", "benchmarks", "series", "target", "partial")


def doctor() -> pd.DataFrame:
    """What this machine can do. A row's `result` is pass, warn, fail or skip."""
    return pd.DataFrame(examine())


def clean(*, outdated: bool = False, weights: bool = False, dry_run: bool = False) -> pd.DataFrame:
    """Remove orphans, environments and built-in images, and list them. Results are never touched.

    `outdated` keeps what this release's models use. `weights` removes the checkpoints too.
    """
    keep = list(list_families().values()) if outdated else []
    orphans = 0 if dry_run else clear_leftovers()
    items = list(cached_items(keep, weights))
    if engine := Runtimes("docker", Progress(False)).docker_if_any:
        items += engine_items(engine.api, keep)
    rows = []
    for item in items:
        result = "would be removed"
        if not dry_run:
            try:
                item.remove()
                result = "removed"
            except OSError as error:  # the engine's refusals are among these
                result = f"kept: {getattr(error, 'explanation', error)}"
        rows.append((item.kind, item.name, item.size and round(item.size / 1e9, 2), result))
    table = pd.DataFrame(rows, columns=["kind", "name", "gb", "result"])
    table.attrs["notes"] = [
        f"Orphans cleared: {orphans}. Also run `uv cache clean`, which holds the packages."
    ]
    return table


def prepare(
    models: Names = (),
    *,
    images: Names = (),
    entries: Files = (),
    params: Mapping[str, object] | None = None,
    runtime: RuntimeName = "auto",
    progress: bool = True,
    **task_options: Unpack[TaskOptions],
) -> pd.DataFrame:
    """Put into the cache all that `run` with these arguments would fetch or build."""
    reporter = Progress(progress)
    runtimes = checked_runtimes(runtime, reporter)
    chosen = Selector(runtimes, reporter, task_options.get("suite")).select(
        models, images, entries, params=params
    )
    if task_options.get("suite") in FETCHERS and task_options.get("data") is None:
        which: dict[str, Any] = {k: v for k, v in task_options.items() if k in _WHICH_DATA}
        fetch_data(str(task_options["suite"]), progress=progress, **which)
    tasks = select_tasks(reporter, **task_options)
    cells = plan_cells(product(chosen, tasks), 1, "cpu", runtimes, reporter)
    rows = []
    for cell in {(cell.entry.name, cell.checkpoint): cell for cell in cells}.values():
        try:
            prepare_cell(cell, reporter)
            result, detail = "pass", ""
        except CellFailure as failure:
            result, detail = "fail", str(failure)
        rows.append(
            (cell.entry.name, cell.runtime.name, str(cell.checkpoint or ""), result, detail)
        )
    table = pd.DataFrame(rows, columns=["entry", "runtime", "weights", "result", "detail"])
    table.attrs["notes"] = [f"Nodes need {paths.cache()}: share or copy it, and set NETTS_CACHE."]
    return table
