"""Names that a user typed, matched against those that exist."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

from harness.errors import HarnessError

Names = str | Iterable[str] | None
View = Literal["leaderboard", "series", "pairs", "significance", "seeds"]
Breakdown = Literal["benchmark", "config", "level", "characteristic"]
VIEWS, BREAKDOWNS = get_args(View), get_args(Breakdown)


def as_path(keyword: str, given: object) -> Path:
    if not isinstance(given, str | PathLike):
        raise HarnessError(f"{keyword}={given!r:.80} is no path. Give text or a Path.")
    return Path(given)


def as_mapping(keyword: str, given: object) -> Mapping[str, Any]:
    if given is None:
        return {}
    if not (isinstance(given, Mapping) and all(isinstance(key, str) for key in given)):
        raise HarnessError(f'{keyword}={given!r:.80}: give a dict by name, as in {{"NAME": ...}}.')
    return given


def _as_list(names: Names) -> list[str]:
    """None is no name, and a series may be known by its number."""
    if names is None:
        return []
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    for name in given:
        if not isinstance(name, str | Integral):
            fix = "Give text, or a list of texts."
            if hasattr(name, "predict"):
                fix += ' An object goes in forecasters={"NAME": object}.'
            raise HarnessError(f"{name!r:.80} is no name. {fix}")
    return list(map(str, given))


def split_names(names: Names) -> list[str]:
    """Repeated and comma-separated names as one list, each once."""
    parts = (part.strip() for name in _as_list(names) for part in name.split(","))
    return list(dict.fromkeys(part for part in parts if part))


def plain_name(name: str) -> str:
    return name.lower().replace("_", "-")


def same_name(first: str, second: str) -> bool:
    return plain_name(first) == plain_name(second)


def choose_one(kind: str, name: str, known: Collection[str]) -> str:
    name = str(name)
    for candidate in (name, *known):
        if candidate in known and same_name(candidate, name):
            return candidate
    close = difflib.get_close_matches(name, known, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    raise HarnessError(f"There is no {kind} {name!r}.{hint} Choose from: {', '.join(known)}.")


def choose(
    kind: str, names: Names, known: Collection[str], everything: Iterable[str] | None = None
) -> list[str]:
    """The named items. `all` stands for `everything`, by default all that are known."""
    chosen: list[str] = []
    for name in split_names(names):
        if name == "all":
            chosen += known if everything is None else everything
        else:
            chosen.append(choose_one(kind, name, known))
    return list(dict.fromkeys(chosen))


def choose_whole(
    kind: str, names: Names, known: list[str], everything: list[str] | None = None
) -> list[str]:
    """As `choose`, for names that may hold commas of their own."""
    unique, chosen = dict.fromkeys(known), []
    for name in _as_list(names):
        chosen += [name] if name in unique else choose(kind, name, unique, everything)
    return chosen
