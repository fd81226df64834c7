"""Filling the cache with the data of the suites that can be downloaded."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import cast, get_args

import pandas as pd

from harness import paths
from harness.choices import Names, choose, choose_one, split_names
from harness.claims import exclusive, workspace
from harness.data.cesnet import cache, dataset
from harness.data.cesnet.published import Method
from harness.data.sizes import size_text
from harness.errors import HarnessError
from harness.progress import Progress
from harness.suites import lstnet, netts, tfb, tfb_univariate
from harness.suites.choice import select_tasks
from harness.suites.suite import Selection


@dataclass(frozen=True)
class Wanted:
    """The options of `harness data fetch`."""

    configs: Names
    benchmarks: Names
    series: Names
    target: str | None
    data: str | PathLike[str] | None
    url: str | None
    method: Method
    keep: str | PathLike[str] | None
    checksums: str | PathLike[str] | None
    partial: bool


def fetch(suite: str, wanted: Wanted, progress: Progress) -> pd.DataFrame:
    suite = choose_one("suite to fetch named", suite, FETCHERS | _BY_HAND)
    if suite in _BY_HAND:
        raise HarnessError(_BY_HAND[suite])
    return FETCHERS[suite](wanted, progress)


def _fetch_netts(wanted: Wanted, progress: Progress) -> pd.DataFrame:
    from harness.data.cesnet.fetching import fill_cache
    from harness.data.cesnet.server import Server, mirror_url, read_checksums

    selection = Selection(
        choose("config", wanted.configs, netts.SUITE.configs) or list(netts.SUITE.configs),
        choose("benchmark", wanted.benchmarks, netts.SUITE.benchmarks)
        or list(netts.SUITE.benchmarks),
        series=split_names(wanted.series),
        target=wanted.target,
    )
    data, url, method, keep, checksums = (
        wanted.data,
        wanted.url,
        wanted.method,
        wanted.keep,
        wanted.checksums,
    )
    origin: Path | Server
    if data is None:
        origin = Server(
            mirror_url(url),
            cast(Method, choose_one("method", method, get_args(Method))),
            None if keep is None else paths.expanded(keep),
            {} if checksums is None else read_checksums(paths.expanded(checksums)),
            progress,
        )
    elif url or keep or checksums or method != "ranges":
        raise HarnessError(
            "--data downloads nothing. Drop --url, --method, --keep and --checksums."
        )
    else:
        origin = paths.expanded(data)

    rows, shortfalls = [], []
    for query in netts.queries(selection).values():
        before, after = fill_cache(query, origin, progress)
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
    if shortfalls and not wanted.partial:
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


def _fetch_lstnet(wanted: Wanted, progress: Progress) -> pd.DataFrame:
    """No checksums are published for these files, so gzip's own and their shape stand in."""
    import requests

    from harness.data.remote import RemoteFile

    unused = wanted.series, wanted.target, wanted.data, wanted.keep, wanted.checksums
    if any(unused) or wanted.method != "ranges":
        raise HarnessError(
            "Fetching lstnet takes only --benchmark, --config and --url. Files that you have "
            "need no fetch: give their folder to `harness run` as --data."
        )
    names = choose("benchmark", wanted.benchmarks, lstnet.DATASETS) or list(lstnet.DATASETS)
    of_configs = {
        c.rpartition("_")[0] for c in choose("config", wanted.configs, lstnet.SUITE.configs)
    }
    rows = []
    for name in (name for name in names if name in of_configs or not of_configs):
        path = lstnet.cache() / f"{name}.txt.gz"
        with exclusive(path), requests.Session() as session, workspace(path.parent) as scratch:
            if fetched := not path.exists():
                address = f"{(wanted.url or lstnet.URL).rstrip('/')}/{lstnet.remote_path(name)}"
                RemoteFile(address, path.name, session, progress).download(
                    scratch / path.name, None
                )
                select_tasks(progress, suite="lstnet", data=scratch, benchmarks=name)
                (scratch / path.name).replace(path)
        rows.append({"file": str(path), "bytes": path.stat().st_size, "fetched": fetched})
    return pd.DataFrame(rows)


FETCHERS: dict[str, Callable[[Wanted, Progress], pd.DataFrame]] = {
    "netts": _fetch_netts,
    "lstnet": _fetch_lstnet,
}
_BY_HAND = {"tfb": tfb.WHERE, tfb_univariate.NAME: tfb.WHERE}
