"""Notes and progress bars, on stderr."""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with every code that a terminal would obey spelt out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def encodable(text: str, encoding: str) -> str:
    """The text with every character that the encoding lacks spelt out."""
    return text.encode(encoding, "backslashreplace").decode(encoding)


class Progress:
    """Safe to use from several threads, whose bars share one display."""

    def __init__(self, shown: bool = True) -> None:
        self._shown = shown
        self._lock = threading.Lock()
        self._display: Any = None

    def note(self, text: str) -> None:
        if self._shown:
            sys.stderr.write(printable(text) + "\n")

    @contextmanager
    def bar(self, title: str | None, total: int | None = None) -> Iterator[Callable[[int], None]]:
        """A bar and the function that advances it. Where stderr is a log, just any title."""
        with self._lock:
            if self._shown and self._display is None and sys.stderr.isatty():
                self._display = _new_display()
                self._display.start()
            display = self._display
            task = display and display.add_task(printable(title or "All jobs"), total=total)
        if display is None:
            if title:
                self.note(f"{title} ...")
            yield lambda steps: None
            return
        try:
            yield lambda steps: display.advance(task, steps)
        finally:
            with self._lock:
                display.remove_task(task)
                if not display.tasks:
                    display.stop()
                    self._display = None


def _new_display() -> Any:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    return progress.Progress(
        progress.SpinnerColumn("line" if console.options.ascii_only else "dots"),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
