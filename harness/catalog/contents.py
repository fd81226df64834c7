"""Which files of an entry's folder may enter its image."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from harness.catalog.data_files import is_data_file
from harness.folders import results_among


@dataclass(frozen=True)
class Contents:
    """A folder's files by their relative names, sorted by what becomes of them.

    `kept` may enter an image, and `listed` are those of them that the manifest names as data.
    `results` are the places of results, and `unlisted` the other data files: neither may enter.
    """

    kept: list[str]
    listed: list[str]
    results: list[str]
    unlisted: list[str]


def sort_contents(folder: Path, names: Collection[str], data: list[str]) -> Contents:
    """Sort these names under `folder`. `data` is the manifest's list, which admits no results."""
    results = results_among(folder, names)
    others = sorted(name for name in names if name not in results)
    listed = {name for name in others if any(matches(name, pattern) for pattern in data)}
    unlisted = {name for name in others if name not in listed and is_data_file(folder / name)}
    return Contents(
        kept=[name for name in others if name not in unlisted],
        listed=sorted(listed),
        results=sorted({os.path.relpath(place, folder) for place in results.values()}),
        unlisted=sorted(unlisted),
    )


def matches(name: str, pattern: str) -> bool:
    """Whether a pattern names this file or a folder above it. A `*` stays within one folder."""
    parts, wanted = PurePosixPath(name).parts, PurePosixPath(pattern).parts
    return len(wanted) <= len(parts) and all(map(fnmatchcase, parts, wanted))
