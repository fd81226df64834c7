"""Fetching a suite's data, and exporting it."""

from pathlib import Path
from typing import Unpack, cast, get_args

import pandas as pd

from harness import paths
from harness.api.opening import Folder
from harness.choices import Names, choose, choose_one, same_name, split_names
from harness.claims import exclusive, workspace
from harness.data.cesnet import cache, dataset
from harness.data.cesnet.published import Method
from harness.data.sizes import size_text
from harness.errors import HarnessError
from harness.options import TaskOptions
from harness.progress import Progress
from harness.suites import SUITES, lstnet, netts, tfb
from harness.suites.choice import select_tasks
from harness.suites.suite import Selection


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
    from harness.data.cesnet.fetching import fill_cache
    from harness.data.cesnet.server import Server, mirror_url, read_checksums

    suite = choose_one("suite to fetch named", suite, [name for name in SUITES if name != "demo"])
    if suite.startswith("tfb"):
        raise HarnessError(tfb.WHERE)
    if suite == "lstnet":
        if series or target or data or keep or checksums or method != "ranges":
            raise HarnessError(
                "Fetching lstnet takes only --benchmark, --config and --url. Files that you have "
                "need no fetch: give their folder to `harness run` as --data."
            )
        return _fetch_lstnet(configs, benchmarks, url or lstnet.URL, Progress(progress))
    selection = Selection(
        choose("config", configs, netts.SUITE.configs) or list(netts.SUITE.configs),
        choose("benchmark", benchmarks, netts.SUITE.benchmarks) or list(netts.SUITE.benchmarks),
        series=split_names(series),
        target=target,
    )
    reporter = Progress(progress)
    origin: Path | Server
    if data is None:
        origin = Server(
            mirror_url(url),
            cast(Method, choose_one("method", method, get_args(Method))),
            None if keep is None else paths.expanded(keep),
            {} if checksums is None else read_checksums(paths.expanded(checksums)),
            reporter,
        )
    elif url or keep or checksums or method != "ranges":
        raise HarnessError(
            "--data downloads nothing. Drop --url, --method, --keep and --checksums."
        )
    else:
        origin = paths.expanded(data)

    rows, shortfalls = [], []
    for query in netts.queries(selection).values():
        before, after = fill_cache(query, origin, reporter)
        rows += [
            {
                "aggregation": query.aggregation,
                "level": level,
                "series": count,
                "held_before": count - before.counts()[level],
                "fetched": before.counts()[level] - after.counts()[level],
                "missing": after.counts()[level],
            }
            for level, count in query.counts().items()
        ]
        if after.series:
            shortfalls.append(f"{after.share_of(query)}, such as {after.series[0]}")
    if shortfalls and not partial:
        raise HarnessError(
            f"{data or 'The server'} lacks {', and '.join(shortfalls)}. The others are in the "
            f"cache. {'Drop --data to download the rest' if data else 'Check the ids'}, or add "
            "--partial."
        )
    table = pd.DataFrame(rows)
    table.attrs = {"title": f"{query.column} of {dataset.NAME} in {cache.folder()}"}
    if isinstance(origin, Server) and method != "tszoo":
        table.attrs["notes"] = [f"Downloaded {size_text(origin.moved)}."]
    return table


def _fetch_lstnet(configs: Names, benchmarks: Names, url: str, progress: Progress) -> pd.DataFrame:
    """No checksums are published for these files, so gzip's own and their shape stand in."""
    import requests

    from harness.data.remote import RemoteFile

    names = choose("benchmark", benchmarks, lstnet.DATASETS) or list(lstnet.DATASETS)
    of_configs = {c.rpartition("_")[0] for c in choose("config", configs, lstnet.SUITE.configs)}
    rows = []
    for name in (name for name in names if name in of_configs or not of_configs):
        path = lstnet.cache() / f"{name}.txt.gz"
        with exclusive(path), requests.Session() as session, workspace(path.parent) as scratch:
            if fetched := not path.exists():
                address = f"{url.rstrip('/')}/{lstnet.remote_path(name)}"
                RemoteFile(address, path.name, session, progress).download(
                    scratch / path.name, None
                )
                select_tasks(progress, suite="lstnet", data=scratch, benchmarks=name)
                (scratch / path.name).replace(path)
        rows.append({"file": str(path), "bytes": path.stat().st_size, "fetched": fetched})
    return pd.DataFrame(rows)


def export_data(
    out: Folder = "export", *, progress: bool = True, **task_options: Unpack[TaskOptions]
) -> pd.DataFrame:
    """Write a suite's series and tasks as Parquet, with Croissant metadata, into a new folder.

    There is a row for each file.
    """
    from harness.data.croissant import Credit
    from harness.suites.export import write_export

    folder = paths.expanded(out).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise HarnessError(f"{out} is not an empty folder. Remove it, or choose another --out.")
    tasks = select_tasks(Progress(progress), **task_options)
    credit = None
    if same_name(str(task_options.get("suite")), "netts"):
        credit = Credit(dataset.RECORD, dataset.LICENCE, dataset.CITATION)
    folder.mkdir(parents=True, exist_ok=True)
    with workspace(folder) as scratch:
        # The metadata comes last, so a folder that has it is complete.
        files = [path.replace(folder / path.name) for path in write_export(scratch, tasks, credit)]
    table = pd.DataFrame({"file": path.name, "bytes": path.stat().st_size} for path in files)
    table.attrs = {"title": f"{tasks[0].definition.suite}, exported to {out}"}
    return table
