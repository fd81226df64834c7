"""The results that a call reads: a folder's, or those of one run."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from harness.choices import Names, as_path
from harness.errors import HarnessError
from harness.results.reading import read_results
from harness.results.store import Store
from harness.results.table import Results

Folder = str | PathLike[str]


@dataclass(frozen=True)
class Recorded:
    """A run, by its folder and the name of its record there. A dry run has none."""

    out: Path
    record: str | None


FolderOrRun = Folder | Recorded


def open_results(
    results: FolderOrRun, suite: str | None, to_compare: bool = True, **chosen: Names
) -> Results:
    """`chosen` are the configs, benchmarks and entries, as `read_results` takes them."""
    folder, record = results, None
    if isinstance(results, Recorded):
        folder, record = results.out, results.record
        if record is None:
            raise HarnessError("This run ran nothing, so it has no results. See its `cells`.")
    store = Store.open(as_path("results", folder), lazy=True)
    return read_results(store, suite, record=record, to_compare=to_compare, **chosen)
