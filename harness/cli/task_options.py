"""The flags that say what to forecast, made from the declarations in `harness.options`."""

import argparse
from typing import Any

from harness.options import (
    Option,
    OwnTaskOptions,
    ReadingOptions,
    SeriesOptions,
    WindowOptions,
    flag,
    options_in,
)


def add_data_options(parser: argparse.ArgumentParser) -> None:
    _add_group(parser, SeriesOptions, "which series")
    about = "Each replaces a guess, and the guesses are printed."
    _add_group(parser, ReadingOptions, "how to read your own data", about)


def add_task_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    _add_group(parser, WindowOptions, "what to forecast")
    _add_group(parser, OwnTaskOptions, "what to forecast of your own data")


def _add_group(
    parser: argparse.ArgumentParser, group: type, title: str, about: str | None = None
) -> None:
    add = parser.add_argument_group(title, about).add_argument
    for keyword, option in options_in(group).items():
        # argparse reads a help text as a format.
        add(
            flag(keyword),
            dest=keyword,
            help=option.flag.help.replace("%", "%%"),
            **_parsing(option),
        )


def _parsing(option: Option) -> dict[str, Any]:
    """The arguments that tell argparse how to read the option's value."""
    if option.kind is bool:
        return {"action": "store_true"}
    parsing = {"metavar": option.flag.metavar, "choices": option.choices, "type": option.kind}
    if option.many and option.kind is int:
        return parsing | {"action": "extend", "type": _numbers}
    if option.many:
        return parsing | {"action": "append"}
    return parsing


def _numbers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r}: give a number of steps, such as 24") from None
