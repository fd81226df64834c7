"""Results folders, which a run may leave among data, weights or a model's source."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from harness.hashing import folder_files
from harness.paths import STORE_MARKER

# What the harness writes into a results folder.
_PARTS = (STORE_MARKER, "cells", "data", "imports", "probes", "runs", "scores", "stopped", "tasks")


def is_results_folder(folder: Path) -> bool:
    """Whether runs have written here. Other programs may have a file with the marker's name."""
    has_records = any((folder / part).is_dir() for part in ("runs", "tasks", "cells"))
    return has_records and (folder / STORE_MARKER).is_file()


def results_among(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    """The names under `folder` that lead to results, directly or by a link, and where those lie.

    All of a results folder counts. Where it is `folder` itself or one above it, only what the
    harness writes there counts.
    """
    root = folder.resolve()

    @cache
    def results_at(path: Path) -> Path | None:
        if root.is_relative_to(path):
            return None
        if outer := results_at(path.parent):
            return outer
        if is_results_folder(path) or (path.name in _PARTS and is_results_folder(path.parent)):
            return path
        return None

    found = {}
    for name in names:
        # Unlike `Path.resolve`, this does not raise for a link to itself.
        target = Path(os.path.realpath(root / name))
        if place := results_at(root / name) or results_at(target):
            found[name] = place
    return found


def files_outside_results(folder: Path, skip: tuple[str, ...] = ()) -> dict[str, Path]:
    """The files that `folder_files` lists, without any results."""
    files = folder_files(folder, skip)
    results = results_among(folder, files)
    return {name: path for name, path in files.items() if name not in results}
