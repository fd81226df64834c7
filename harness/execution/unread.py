"""Refusing a parameter that a Python forecaster never reads.

It has no manifest to list its parameters, so that shows only once it has run.
"""

import difflib
from collections.abc import Mapping

from harness.catalog.entries import PythonObject
from harness.errors import HarnessError
from harness.execution.plan import Cell
from harness.results.records import Outcome


def may_ignore_params(cell: Cell) -> bool:
    return isinstance(cell.entry.source, PythonObject) and bool(cell.entry.changed)


def refuse_unread(outcomes: Mapping[Cell, Outcome | None]) -> None:
    """Raise if a forecaster read a parameter in none of its cells, which all have ended.

    One that failed may not have got as far, so it is refused only for a likely misspelling.
    """
    for cell, outcome in outcomes.items():
        entry = cell.entry
        assert isinstance(entry.source, PythonObject)
        read = sorted(map(str, entry.source.params_read))
        not_given = [name for name in read if name not in entry.changed]
        for name in sorted(entry.changed.keys() - read):
            close = difflib.get_close_matches(name, not_given, n=1)
            if close or (outcome and outcome.status == "done"):
                hint = f" Did you mean {close[0]}?" if close else ""
                raise HarnessError(
                    f"{entry.title} never read the parameter {name!r} (it read: "
                    f"{', '.join(read) or 'none'}).{hint} Drop it, or read it from `setup.params`."
                )
