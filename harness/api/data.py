"""Fetching a suite's data, and exporting it."""

from typing import Unpack

import pandas as pd

from harness import paths
from harness.api.opening import Folder
from harness.choices import Names
from harness.claims import workspace
from harness.data.cesnet.published import Method
from harness.errors import HarnessError
from harness.options import TaskOptions
from harness.progress import Progress
from harness.suites import rules_of
from harness.suites.choice import select_tasks
from harness.suites.fetching import Wanted, fetch


def fetch_data(
    suite: str = "netts",
    *,
    configs: Names = (),
    benchmarks: Names = (),
    series: Names = (),
    target: str | None = None,
    data: Folder | None = None,
    url: str | None = None,
    method: Method = "ranges",
    keep: Folder | None = None,
    checksums: Folder | None = None,
    partial: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Fill the cache with the series that it lacks, from a server or from the folder `data`.

    The arguments are those of `harness data fetch`. There is a row for each resolution and level.
    """
    wanted = Wanted(
        configs, benchmarks, series, target, data, url, method, keep, checksums, partial
    )
    return fetch(suite, wanted, Progress(progress))


def export_data(
    out: Folder = "export", *, progress: bool = True, **task_options: Unpack[TaskOptions]
) -> pd.DataFrame:
    """Write a suite's series and tasks as Parquet, with Croissant metadata, into a new folder.

    There is a row for each file.
    """
    from harness.suites.export import write_export

    folder = paths.expanded(out).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise HarnessError(f"{out} is not an empty folder. Remove it, or choose another --out.")
    tasks = select_tasks(Progress(progress), **task_options)
    credit = rules_of(tasks[0].definition.suite).credit
    folder.mkdir(parents=True, exist_ok=True)
    with workspace(folder) as scratch:
        # The metadata comes last, so a folder that has it is complete.
        files = [path.replace(folder / path.name) for path in write_export(scratch, tasks, credit)]
    table = pd.DataFrame({"file": path.name, "bytes": path.stat().st_size} for path in files)
    table.attrs = {"title": f"{tasks[0].definition.suite}, exported to {out}"}
    return table
