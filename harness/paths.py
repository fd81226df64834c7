"""Where the shipped sources and the user's cache lie."""

import os
from pathlib import Path

import netts_protocol

_PACKAGE = Path(__file__).parent
# A wheel carries these inside the package; a checkout has them beside it.
_SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
MODELS = _SHIPPED / "models"
RECIPES = _SHIPPED / "docker"
SDK = Path(netts_protocol.__file__).parent
# The file that marks a folder of results.
STORE_MARKER = "store.json"


def cache(*parts: str) -> Path:
    """A folder in the cache, made if need be."""
    user_caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("NETTS_CACHE") or user_caches / "netts", *parts).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder
