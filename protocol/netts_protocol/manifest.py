"""A family's `manifest.toml`: its models, their parameters and their weights."""

import re
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path, PurePosixPath
from typing import Any

from netts_protocol.messages import Capabilities, from_known_keys
from netts_protocol.plain import is_plain

FILE_NAME = "manifest.toml"
MAX_CHARACTERS = 1 << 16
MAX_MODELS = 64
_NAME = re.compile(r"(?=.{,40}$)[a-z0-9]+(-[a-z0-9]+)*")
REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_REVISION = re.compile(r"\w[\w.-]*", re.ASCII)


class ManifestError(Exception):
    """A manifest cannot be read."""


@dataclass(frozen=True)
class Weights:
    """A checkpoint on Hugging Face, for tasks within the inclusive ranges given."""

    repository: str
    revision: str = "main"
    licence: str = "unknown"
    contexts: list[int] | None = None
    horizons: list[int] | None = None

    def __post_init__(self) -> None:
        if not (REPOSITORY.fullmatch(self.repository) and _REVISION.fullmatch(self.revision)):
            raise ValueError("weights need a repository like OWNER/NAME and a plain revision")
        for bounds in (self.contexts, self.horizons):
            if bounds is not None and [type(bound) for bound in bounds] != [int, int]:
                raise ValueError("contexts and horizons are two whole numbers, like [1, 512]")

    def suits(self, context: int | None, horizon: int) -> bool:
        return _within(context, self.contexts) and _within(horizon, self.horizons)


def _within(value: int | None, bounds: list[int] | None) -> bool:
    return bounds is None or (value is not None and bounds[0] <= value <= bounds[1])


@dataclass(frozen=True)
class Model:
    name: str
    adapter: str
    capabilities: Capabilities
    description: str = ""
    params: dict[str, Any] = field(default_factory=dict)
    weights: tuple[Weights, ...] = ()
    on_request: bool = False
    suites: list[str] | None = None
    shard_series: int | None = None
    note: str = ""


@dataclass(frozen=True)
class Manifest:
    models: dict[str, Model]
    python: str = ">=3.11"
    gpu: bool = False
    layer: str | None = None
    memory_gib: float = 0.5
    data: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not (isinstance(self.data, list) and all(map(_is_inner_path, self.data))):
            raise ValueError('data is a list of paths inside the folder, like ["holidays.csv"]')


def _is_inner_path(text: object) -> bool:
    parts = PurePosixPath(text).parts if isinstance(text, str) else ()
    return bool(parts) and not parts[0].startswith("/") and ".." not in parts


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE_NAME
    try:
        return parse_manifest(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, ManifestError) as error:
        raise ManifestError(f"{path}: {error}") from None


def parse_manifest(text: str) -> Manifest:
    try:
        if len(text) > MAX_CHARACTERS:
            raise ValueError(f"it is longer than {MAX_CHARACTERS} characters")
        table = tomllib.loads(text)
        defaults, own = table.pop("defaults", {}), table.pop("models", {})
        models = {name: _model(name, defaults, keys) for name, keys in own.items()}
        if not 1 <= len(models) <= MAX_MODELS:
            raise ValueError(f"it needs 1 to {MAX_MODELS} [models.NAME] tables")
        return Manifest(models, **table)
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ManifestError(f"{error}. docs/protocol.md lists a manifest's keys.") from None


def _model(name: str, defaults: dict[str, Any], own: dict[str, Any]) -> Model:
    if not _NAME.fullmatch(name):
        raise ValueError(f"the model name {name!r} is not a few lower-case words joined by '-'")
    shared, params = defaults.get("params", {}), own.get("params", {})
    if not all(isinstance(table, dict) and is_plain(table) for table in (shared, params)):
        raise ValueError(f"the params of {name} are not a table of numbers, text and lists")
    keys = defaults | own | {"params": shared | params}
    if keys.get("shard_series", 1) not in range(1, 1 << 20):
        raise ValueError(f"the shard_series of {name} is not a positive whole number")
    if not isinstance(keys.get("note", ""), str):
        raise ValueError(f"the note of {name} is not text")
    if "data" in keys:
        raise ValueError(f"data stands in a table of {name}: move it to the top of the file")
    abilities = {ability.name for ability in fields(Capabilities)}
    others = {key: value for key, value in keys.items() if key not in abilities}
    others["weights"] = tuple(Weights(**option) for option in keys.get("weights", []))
    return Model(name, capabilities=from_known_keys(Capabilities, keys), **others)
