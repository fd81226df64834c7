"""Where the shipped sources and the user's cache lie."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

import netts_protocol
from harness.errors import HarnessError

_PACKAGE = Path(__file__).parent
# A wheel carries these inside the package; a checkout has them beside it.
_SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
MODELS = _SHIPPED / "models"
RECIPES = _SHIPPED / "docker"
SDK = Path(netts_protocol.__file__).parent
# The file that marks a folder of results.
STORE_MARKER = "store.json"


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with a leading `~` spelt out as the home folder that it stands for."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        if (home := Path(Path(path).parts[0])).exists():
            return Path(path)
        raise HarnessError(f"{path}: there is no home folder {home}. Give the full path.") from None


def user_caches() -> Path | None:
    """The folder where this user's programs keep their caches, if there is one to write in."""
    with suppress(RuntimeError, OSError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return None


def cache(*parts: str) -> Path:
    """A folder in the cache, made if need be."""
    try:
        root = os.environ.get("NETTS_CACHE") or (user_caches() or _temporary_caches()) / "netts"
        folder = Path(root, *parts).absolute()
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HarnessError(
            f"The cache cannot be used ({error}). Set NETTS_CACHE to a folder that you can write."
        ) from None
    return folder


def _temporary_caches() -> Path:
    """The caches of a user with no home. They hold code, so nobody else may write there."""
    folder = Path(tempfile.gettempdir(), f"netts-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise PermissionError(f"there is no home folder to write in, and {folder} is not private")
    return folder
