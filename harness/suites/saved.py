"""A suite in a TOML file: where its data lies, and the options for it."""

import json
import os
import tomllib
from pathlib import Path

from harness import paths
from harness.choices import choose_one
from harness.errors import HarnessError
from harness.suites.own_options import OWN_KEYWORDS, OwnOptions

ENDING = ".toml"
_MAX_BYTES = 1 << 20


def load_suite(path: Path) -> dict[str, object]:
    """Its options. Paths in it start from its own folder."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise HarnessError(f"it is past the limit of {_MAX_BYTES:,} bytes.")
        known = ["data", *OWN_KEYWORDS]
        table = tomllib.loads(path.read_text("utf-8-sig"))
        options = {choose_one("key", key, known): value for key, value in table.items()}
        if not isinstance(data := options.pop("data", None), str):
            raise HarnessError('it names no data. Add a line such as data = "traffic.csv".')
        checked = OwnOptions.checked(options)
    except (OSError, ValueError, HarnessError) as error:
        raise HarnessError(f"--suite {path}: {error}") from None
    if checked.holidays and (dates := path.parent / checked.holidays).is_file():
        options["holidays"] = str(dates)
    return options | {"data": path.parent / paths.expanded(data)}


def save_suite(path: Path, data: object, options: OwnOptions) -> None:
    if not isinstance(data, Path):
        raise HarnessError("A saved suite points to its data. Save the data frame as a file first.")
    if path.suffix.lower() != ENDING:
        raise HarnessError(f"--save-suite {path}: give a name that ends in {ENDING}.")
    if not (folder := path.parent.resolve()).is_dir():
        raise HarnessError(f"--save-suite {path}: there is no folder {path.parent}. Make it first.")
    table = {"data": os.path.relpath(data.resolve(), folder), **options.given}
    if options.holidays and (dates := paths.expanded(options.holidays)).is_file():
        table["holidays"] = os.path.relpath(dates.resolve(), folder)
    # JSON spells strings, numbers, booleans and lists of them as TOML does.
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
    text = "".join(lines)
    if path.exists() and set(path.read_bytes().splitlines()) != set(text.encode().splitlines()):
        raise HarnessError(f"--save-suite {path}: it exists. Remove it, or give another name.")
    path.write_text(text, "utf-8")
