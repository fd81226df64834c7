"""Content digests."""

import hashlib
import json
from pathlib import Path


def digest(*parts: object) -> str:
    """A digest of JSON-like values, 128 bits long so that it fits in names."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_digest(files: dict[str, Path]) -> str:
    return digest({name: file_digest(path) for name, path in files.items()})


def folder_files(folder: Path, skip: tuple[str, ...] = ()) -> dict[str, Path]:
    """The files under a folder by relative name, without hidden ones and the folders in `skip`."""
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in skip:
            continue
        if not path.is_dir():
            files[path.name] = path
        elif not _leads_back(path):
            files |= {f"{path.name}/{name}": p for name, p in folder_files(path, skip).items()}
    return files


def _leads_back(folder: Path) -> bool:
    """Whether it is a link to a folder that holds it, so that a walk would never end."""
    if not folder.is_symlink():
        return False
    target = folder.resolve()
    return any(parent.resolve().is_relative_to(target) for parent in folder.absolute().parents)
