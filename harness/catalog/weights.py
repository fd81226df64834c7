"""Checkpoints, fetched into the cache before a model starts."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from harness import paths
from harness.catalog.entries import CHECKPOINT, Entry, OutsideImage
from harness.claims import exclusive, workspace
from harness.errors import CellFailure, HarnessError
from harness.folders import files_outside_results
from harness.hashing import digest, files_digest, folder_files
from harness.progress import Progress
from netts_protocol.manifest import REPOSITORY

_HUB_NAME = re.compile(f"({REPOSITORY.pattern})(?:@(.+))?")
_COMMIT = re.compile(r"[0-9a-f]{40}")
MAX_OUTSIDE_BYTES = 32 << 30
_MODEL_FILES = ["*.json", "*.safetensors"]


@dataclass(frozen=True)
class HubCheckpoint:
    repository: str
    revision: str
    # An outside image names its own weights, so it must not get at the user's private ones.
    anonymous: bool = False

    def __str__(self) -> str:
        return f"{self.repository}@{self.revision}"

    @property
    def _name(self) -> str:
        return digest(self.repository, self.revision, self.anonymous)

    @property
    def needs_download_for_identity(self) -> bool:
        return not (
            _COMMIT.fullmatch(self.revision) or (paths.cache("weights") / self._name).is_dir()
        )

    def identity(self, progress: Progress) -> str:
        if _COMMIT.fullmatch(self.revision):
            return str(self)
        return files_digest(folder_files(self.folder(progress)))

    def folder(self, progress: Progress) -> Path:
        return _cached(self._name, lambda target: self._download(target, progress))

    def _download(self, target: Path, progress: Progress) -> None:
        from huggingface_hub import snapshot_download

        progress.note(f"Fetching the weights {self}")
        download = partial(
            snapshot_download,
            self.repository,
            revision=self.revision,
            local_dir=target,
            # The client's own cache lies in the home folder.
            cache_dir=None if paths.user_caches() else target / ".cache",
            allow_patterns=_MODEL_FILES,
            token=False if self.anonymous else None,
        )
        try:
            if self.anonymous:
                listed: Any = download(dry_run=True)
                if sum(file.file_size for file in listed) > MAX_OUTSIDE_BYTES:
                    raise ValueError(f"they are larger than {MAX_OUTSIDE_BYTES >> 30} GiB")
            download()
            if not any(target.rglob("*.safetensors")):
                raise FileNotFoundError("it has no safetensors file")
        except Exception as error:  # the client raises its own, its HTTP library's and OS errors
            reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
            raise CellFailure(
                f"its weights {self} could not be fetched from Hugging Face ({reason})",
                f"Check the name and the network, or use a local copy: --param {CHECKPOINT}=FOLDER",
            ) from None
        shutil.rmtree(target / ".cache", ignore_errors=True)


@dataclass(frozen=True)
class LocalCheckpoint:
    """Used through a copy: the original may hold links, or be unreadable to a container's user."""

    original: Path
    needs_download_for_identity = False

    def __str__(self) -> str:
        return str(self.original)

    @cached_property
    def _digest(self) -> str:
        return files_digest(files_outside_results(self.original))

    def identity(self, progress: Progress) -> str:
        return self._digest

    def folder(self, progress: Progress) -> Path:
        return _cached(self._digest, self._copy)

    def _copy(self, target: Path) -> None:
        for name, path in files_outside_results(self.original).items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / name)


Checkpoint = HubCheckpoint | LocalCheckpoint


def checkpoint_for(entry: Entry, context: int | None, horizon: int) -> Checkpoint | None:
    """The checkpoint that the user named, else the manifest's first that suits the task."""
    if entry.model is None:
        return None
    if named := entry.checkpoint:
        return _named(entry.title, named)
    for option in entry.model.weights:
        if option.suits(context, horizon):
            outside = isinstance(entry.source, OutsideImage)
            return HubCheckpoint(option.repository, option.revision, anonymous=outside)
    return None


def _named(title: str, text: str) -> Checkpoint:
    folder = paths.expanded(text)
    if (folder / "config.json").is_file():
        return LocalCheckpoint(folder.resolve())
    if not folder.exists() and (match := _HUB_NAME.fullmatch(text)):
        return HubCheckpoint(match[1], match[2] or "main")
    raise HarnessError(
        f"{title}.{CHECKPOINT}: {text!r} is no checkpoint. Give a folder that holds config.json "
        "and the weights, or a Hugging Face repository as OWNER/NAME[@REVISION]."
    )


def _cached(name: str, fill: Callable[[Path], None]) -> Path:
    folder = paths.cache("weights") / name
    if folder.is_dir():
        return folder
    with exclusive(folder), workspace(folder.parent) as scratch:
        if not folder.is_dir():
            target = scratch / name
            target.mkdir()
            fill(target)
            for path in (target, *target.rglob("*")):
                path.chmod(0o755 if path.is_dir() else 0o644)
            target.rename(folder)
    return folder
