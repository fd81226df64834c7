"""An entry file: one submitted image, with what its author declares about it."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from netts_protocol.plain import is_plain

DATASETS = ("cesnet", "tfb", "lstnet")
_ANSWERS = ("yes", "no", "unknown")
_MAX_BYTES = 1 << 14
_TEXTS = {
    "name": (r"[a-z0-9][a-z0-9._-]{,39}", "up to 40 lower-case letters, digits, '.', '_' and '-'"),
    "image": (
        r"[a-z0-9][a-z0-9._:/-]{,250}@sha256:[0-9a-f]{64}",
        "an image pinned by digest, as `harness build --push` prints it: REPOSITORY@sha256:...",
    ),
    "licence": (r"[^\x00-\x1f]{1,100}", 'the model\'s licence, such as "Apache-2.0"'),
    "link": (r"https?://[!-~]{1,300}", "the web address of its code or paper"),
}


@dataclass(frozen=True)
class Submission:
    """`trained_on` says for each dataset whether the model's training set held it."""

    name: str
    image: str
    licence: str
    link: str
    model: str | None
    params: dict[str, Any]
    trained_on: dict[str, str]


def read_submission(path: Path) -> Submission:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is larger than {_MAX_BYTES >> 10} KiB")
        return parse_submission(tomllib.loads(path.read_text("utf-8-sig")))
    except (OSError, ValueError, RecursionError) as error:
        raise HarnessError(f"{path}: {error}. docs/entries.md shows an entry file.") from None


def parse_submission(table: dict[str, Any]) -> Submission:
    known = [*_TEXTS, "model", "params", "trained_on"]
    if unknown := sorted(table.keys() - known):
        raise ValueError(f"there is no key {unknown[0]!r}, only {', '.join(known)}")
    for key, (pattern, meaning) in _TEXTS.items():
        if not (isinstance(table.get(key), str) and re.fullmatch(pattern, table[key])):
            raise ValueError(f"{key} must be {meaning}")
    model, params = table.get("model"), table.get("params", {})
    if not isinstance(model, str | None):
        raise ValueError("model must be the name of one of the image's models")
    if not (isinstance(params, dict) and is_plain(params)):
        raise ValueError("params must be a table of numbers, text and lists")
    texts = {key: table[key] for key in _TEXTS}
    trained_on = _declarations(table.get("trained_on", {}))
    return Submission(**texts, model=model, params=params, trained_on=trained_on)


def _declarations(given: object) -> dict[str, str]:
    """Silence is "unknown"."""
    if not isinstance(given, dict) or given.keys() - DATASETS:
        raise ValueError(f"trained_on must be a table with the keys {', '.join(DATASETS)}")
    answers = {}
    for dataset in DATASETS:
        value = given.get(dataset, "unknown")
        answers[dataset] = _ANSWERS[not value] if isinstance(value, bool) else str(value).lower()
        if answers[dataset] not in _ANSWERS:
            raise ValueError(f'trained_on.{dataset} must be "yes", "no" or "unknown"')
    return answers
