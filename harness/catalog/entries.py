"""An entry: a model with its parameters, or an outside image."""

import inspect
import json
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from harness import paths
from harness.catalog.families import Family
from harness.catalog.submissions import Submission
from harness.choices import choose_one, same_name
from harness.errors import HarnessError
from netts_protocol.manifest import Model

_SHIPPED_MODELS = paths.MODELS.resolve()
FLOORS = ("seasonal-naive", "zero", "median")
CHECKPOINT = "checkpoint"
NOT_ISOLATED = " (not isolated)"


@dataclass(frozen=True)
class OutsideImage:
    """`digest` is the image's id, which hashes its configuration and every layer."""

    reference: str
    digest: str


@dataclass(frozen=True, eq=False)
class PythonObject:
    """A user's adapter, as a class or an instance. Nothing can vouch that it is unchanged."""

    forecaster: Any
    digest: str = field(default_factory=lambda: secrets.token_hex(16))
    # The names that it has looked up in `setup.params`, in any of its cells.
    params_read: set[str] = field(default_factory=set)

    @property
    def takes_setup(self) -> bool:
        """Only a constructor can be handed parameters."""
        given = self.forecaster
        return isinstance(given, type) and bool(inspect.signature(given).parameters)


Source = Family | OutsideImage | PythonObject


@dataclass(frozen=True)
class Entry:
    """`model` is None for an image without a manifest, which describes itself in its hello.

    A `reference` is a trivial forecast that is shown beside the ranks, not in them.
    """

    title: str
    source: Source
    model: Model | None
    in_container: bool = False
    reference: bool = False
    changed: dict[str, Any] = field(default_factory=dict)
    submission: Submission | None = None
    # Of a search: each setting that was tried, with its loss on the validation part.
    trials: list[dict[str, Any]] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The entry's row on a leaderboard."""
        submitted = self.submission.params if self.submission else {}
        settings = {k: _spelt(v) for k, v in self.changed.items() if submitted.get(k, ...) != v}
        for key in {key for trial in self.trials for key in trial["changed"]}:
            tried = (((self.defaults or {}) | trial["changed"]).get(key) for trial in self.trials)
            settings[key] = "|".join(dict.fromkeys(map(_spelt, tried)))
        shown = ",".join(f"{key}={settings[key]}" for key in sorted(settings))
        return f"{self.title}[{shown}]" if shown else self.title

    @property
    def params(self) -> dict[str, Any]:
        """What the model is sent. The harness resolves the checkpoint itself."""
        if self.model is None:
            return self.changed
        return {key: self.changed.get(key, default) for key, default in self.model.params.items()}

    @property
    def checkpoint(self) -> str | None:
        """The one that the user named. A parameter that the model declares itself is not it."""
        ours = self.model is not None and CHECKPOINT not in self.model.params
        return self.changed.get(CHECKPOINT) if ours else None

    @property
    def defaults(self) -> dict[str, Any] | None:
        """None where they are unknown, so that any parameter is passed on."""
        if isinstance(self.source, PythonObject) and not self.source.takes_setup:
            return {}
        if self.model is None:
            return None
        # A submitted file must not be able to name a folder of the host, or private weights.
        swappable = self.model.weights and not self.submission
        return ({CHECKPOINT: ""} if swappable else {}) | self.model.params

    @property
    def recipe(self) -> dict[str, Any]:
        """What a results folder keeps of the entry."""
        return {
            "title": self.title,
            "image": self.source.reference if isinstance(self.source, OutsideImage) else None,
            "model": self.model and self.model.name,
            "params": self.changed,
            "submission": self.submission and asdict(self.submission),
            "trials": self.trials,
            "note": self.model.note if self.model else "",
        }

    @property
    def built_in(self) -> bool:
        return isinstance(self.source, Family) and is_built_in(self.source)

    @property
    def may_be_random(self) -> bool:
        return self.model is None or self.model.capabilities.random


def is_built_in(family: Family) -> bool:
    """Whether the harness ships this family, so that it is trusted outside a container."""
    return family.folder.parent == _SHIPPED_MODELS


def with_params(entries: list[Entry], params: Mapping[str, object]) -> list[Entry]:
    """Give `KEY` to every entry that has it, then `MODEL.KEY` to that model."""
    changes: dict[str, dict[str, Any]] = {entry.title: dict(entry.changed) for entry in entries}
    for spelling in sorted(params, key=lambda key: "." in key):
        title, _, key = spelling.rpartition(".")
        title += NOT_ISOLATED * (title not in changes and title + NOT_ISOLATED in changes)
        titles = [choose_one("entry in this run", title, changes)] if title else list(changes)
        addressed = [entry for entry in entries if entry.title in titles]
        settings = {e.title: _setting(e, key, params[spelling]) for e in addressed}
        if not any(settings.values()):
            offers = "; ".join(map(_offer, addressed))
            raise HarnessError(f"There is no parameter {key!r}. {offers}.")
        for title, setting in settings.items():
            changes[title] |= setting
    return [replace(entry, changed=_off_default(entry, changes[entry.title])) for entry in entries]


def _offer(entry: Entry) -> str:
    if isinstance(entry.source, PythonObject):
        return f"{entry.title} has none: pass a class whose constructor reads `setup.params`"
    return f"{entry.title} has: {', '.join(entry.defaults or ['none'])}"


def _off_default(entry: Entry, given: dict[str, Any]) -> dict[str, Any]:
    defaults = entry.defaults
    return {key: value for key, value in given.items() if not defaults or value != defaults[key]}


def _setting(entry: Entry, key: str, value: object) -> dict[str, Any]:
    if entry.defaults is None:
        return {key: _parsed(value)}
    for name, default in entry.defaults.items():
        if same_name(name, key):
            return {name: _like(default, value, f"{entry.title}.{name}")}
    return {}


def _like(default: object, value: object, place: str) -> object:
    """The value in the default's type."""
    if isinstance(default, str):
        return str(value)
    if isinstance(default, list) and isinstance(value, str):
        value = f"[{value.strip('[]() ')}]"
    if isinstance(default, bool) and isinstance(value, str):
        value = value.lower()
    parsed = _parsed(value)
    if type(default) is float and type(parsed) is int:
        return float(parsed)
    if type(parsed) is not type(default):
        raise HarnessError(f"{place} cannot be {value!r}. Give a value like {_spelt(default)}.")
    return parsed


def _parsed(value: object) -> object:
    """A JSON value if the text is one, else the text."""
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
        return json.loads(json.dumps(parsed, allow_nan=False, default=lambda array: array.tolist()))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return str(value)


def _spelt(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
