"""What the commands have in common. Nothing heavy is imported before one of them runs."""

import argparse
import io
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import harness
from harness.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("table", "csv", "json", "markdown", "latex")
Handler = Callable[[dict[str, Any], str], int]


def show(table: "pd.DataFrame", style: str) -> None:
    from harness.report.tables import render

    terminal = sys.stdout.isatty()
    if style != "table" and not terminal and isinstance(sys.stdout, io.TextIOWrapper):
        # What a program reads keeps its names whole, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8")
    print(render(table, style, sys.stdout.encoding or "utf-8", terminal), end="", flush=True)
    if style in ("csv", "json"):
        caption(table)


def caption(table: "pd.DataFrame") -> None:
    """The title and the notes on stderr, where the results have no room for them."""
    if "title" in table.attrs:
        Progress().note("\n".join([table.attrs["title"], *table.attrs.get("notes", [])]))


def showing(call: str) -> Handler:
    """A handler that prints the data frame which a call of the API returns."""

    def handle(options: dict[str, Any], style: str) -> int:
        show(getattr(harness, call)(**options), style)
        return 0

    return handle


class _Once(argparse.Action):
    """By default the last of two values would silently win."""

    given: object = None

    def __call__(self, parser: Any, namespace: Any, value: Any, option: str | None = None) -> None:
        if self.given not in (None, value):
            parser.error(f"{option or self.dest} is given twice ({self.given}, {value}). Give one.")
        self.given = value
        setattr(namespace, self.dest, value)


class Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        self,
        name: str,
        summary: str,
        handle: Handler | None = None,
        formats: tuple[str, ...] = FORMATS,
    ) -> argparse.ArgumentParser:
        # Options that are not given stay unset, so that the API's defaults are the only ones.
        parser = self._subparsers.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )
        parser.register("action", None, _Once)
        parser.set_defaults(handle=handle or showing(name), format=formats[0] if formats else "")
        if formats:
            parser.add_argument("--format", choices=formats, help=f"default: {formats[0]}")
        return parser
