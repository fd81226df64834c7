"""What the engine is given of an entry's folder, and what its author is told of the rest."""

import filecmp
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from docker.utils import exclude_paths

from harness import paths
from harness.catalog.contents import Contents, matches, sort_contents
from harness.catalog.data_files import may_hold_data
from harness.catalog.families import Family
from harness.errors import HarnessError
from harness.hashing import folder_files
from netts_protocol.manifest import FILE_NAME

_MOST_NAMES = 8


def folder_contents(family: Family) -> Contents:
    """The folder's files as a build sees them. Only our own recipe follows links."""
    if family.has_dockerfile:
        names = list(_visible_names(family.folder))
    else:
        names = list(folder_files(family.folder, skip=("__pycache__",)))
    contents = sort_contents(family.folder, names, family.manifest.data)
    for pattern in family.manifest.data:
        if not any(matches(name, pattern) for name in contents.listed):
            raise HarnessError(
                f"{family.folder / FILE_NAME}: data lists {pattern!r}, but no such file can enter "
                "an image. Results and hidden files never do. Correct the name, or drop it."
            )
    return _after_dockerignore(family.folder, contents) if family.has_dockerfile else contents


def _after_dockerignore(folder: Path, contents: Contents) -> Contents:
    """The contents without what .dockerignore names. The manifest's list wins over it."""
    ignore_file = folder / ".dockerignore"
    lines = ignore_file.read_text("utf-8-sig").splitlines() if ignore_file.is_file() else []
    patterns = [line for line in map(str.strip, lines) if line and not line.startswith("#")]
    allowed = exclude_paths(str(folder), patterns).union(contents.listed)
    return replace(contents, kept=[name for name in contents.kept if name in allowed])


def build_notes(family: Family, contents: Contents) -> Iterator[str]:
    """What the author should know before the image goes anywhere."""
    if contents.results:
        yield f"Left out of {family.image}, as results: {_some(contents.results)}."
    if contents.unlisted:
        example = json.dumps(contents.unlisted[:1], ensure_ascii=False)
        yield (
            f"Left out of {family.image}, as data: {_some(contents.unlisted)}. If the model needs "
            f"any, list them at the top of {FILE_NAME}, as in: data = {example}"
        )
    if contents.listed:
        yield f"{family.image} holds the data that {FILE_NAME} lists: {_some(contents.listed)}."
    if doubtful := [
        name for name in contents.kept if may_hold_data(name) and name not in contents.listed
    ]:
        yield f"{family.image} holds these, taken for weights or settings: {_some(doubtful)}."
    ours = folder_files(paths.SDK, skip=("__pycache__",))
    _, changed, missing = filecmp.cmpfiles(paths.SDK, family.sdk, ours)
    if changed or missing:
        yield (
            f"{family.sdk} is not this release's SDK, and may not know newer keys of {FILE_NAME}, "
            f"such as data. To update it: cp -r {paths.SDK} {family.folder}"
        )


def _visible_names(folder: Path) -> Iterator[str]:
    """The files, folders and links under a folder, but for the hidden ones."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in (*folders, *files):
            if not name.startswith("."):
                yield Path(parent, name).relative_to(folder).as_posix()


def _some(names: list[str]) -> str:
    shown = ", ".join(names[:_MOST_NAMES])
    return shown if len(names) <= _MOST_NAMES else f"{shown} and {len(names) - _MOST_NAMES:,} more"
