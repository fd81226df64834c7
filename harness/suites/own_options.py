"""The options of a run on the user's own data, checked wherever they come from."""

import os
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from harness.choices import choose_one
from harness.data.tables.limits import MAX_STEPS
from harness.data.tables.reading import Reading
from harness.errors import HarnessError
from harness.options import OPTIONS, Option, ReadingOptions, flag, options_in

# The data itself is kept beside its options.
OWN_KEYWORDS = [name for name, option in OPTIONS.items() if option.flag.saved and name != "data"]


class OwnOptions(Reading):
    """The options for reading a table, and those for the one task that is made of it."""

    @classmethod
    def checked(cls, given: Mapping[str, object]) -> "OwnOptions":
        values = {name: _default(OPTIONS[name]) for name in OWN_KEYWORDS}
        for name, value in given.items():
            if name not in values:
                raise HarnessError(f"Your own data has no use for {flag(name)}. Drop it.")
            values[name] = _checked(name, value)
        return cls(**values)

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if is_given(value)}

    def command_line(self) -> str:
        """The flags that shape the series and their calendar."""
        words: list[str] = []
        for name in ("target", "series", *options_in(ReadingOptions)):
            value = self.given.get(name, [])
            for item in value if isinstance(value, list) else [value]:
                words.append(flag(name) if item is True else f"{flag(name)}={item}")
        return shlex.join(words)


def is_given(value: object) -> bool:
    return not (value is None or value is False or (isinstance(value, list | tuple) and not value))


def _is_list(option: Option) -> bool:
    """Several names are one list, whereas several numbers make a task each."""
    return option.many and option.kind is str


def _default(option: Option) -> object:
    if _is_list(option):
        return []
    return False if option.kind is bool else None


def _checked(name: str, value: Any) -> Any:
    option = OPTIONS[name]
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if _is_list(option):
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return [str(item) for item in (value if several else [value])]
    if option.choices:
        return choose_one(flag(name), str(value), option.choices)
    kind, least = option.kind, option.flag.least
    out_of_range = isinstance(value, int) and kind is int and not least <= value <= MAX_STEPS
    if type(value) is not kind or value == "" or out_of_range:
        wanted = {
            int: f"a whole number from {least} to {MAX_STEPS:,}",
            str: "text",
            bool: "true or false",
        }[kind]
        raise HarnessError(f"{flag(name)} {value!r}: give {wanted}.")
    return value
