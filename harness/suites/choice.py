"""The tasks that a user's options describe."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from harness import paths
from harness.choices import choose, choose_one, split_names
from harness.errors import HarnessError
from harness.options import TaskOptions, flag
from harness.progress import Progress
from harness.suites import SUITES, saved
from harness.suites.own_options import OwnOptions, is_given
from harness.suites.suite import Selection, Suite
from harness.suites.task import Task

if TYPE_CHECKING:
    from harness.suites.own import OwnData


@dataclass(frozen=True)
class NamedSuite:
    name: str
    suite: Suite
    selection: Selection


def select_tasks(progress: Progress, **options: Unpack[TaskOptions]) -> list[Task]:
    given = given_options(options, TaskOptions)
    if not is_own(given):
        named = named_suite(given)
        return named.suite.tasks(named.selection, progress)
    destination, horizons = given.pop("save_suite", None), _horizons(given.pop("horizon", ()))
    if destination and len(horizons) > 1:
        raise HarnessError("A saved suite has one --horizon. Give one, or drop --save-suite.")
    own = own_data(given | {"horizon": horizons[0]} if horizons else given, progress)
    others = [
        replace(own, options=OwnOptions.checked(own.options.given | {"horizon": horizon}))
        for horizon in horizons[1:]
    ]
    tasks = [data.task(progress) for data in (own, *others)]
    if destination:
        saved.save_suite(paths.expanded(destination), own.source, own.options)
        progress.note(f"Saved. To run it again: --suite {destination}")
    return tasks


def _horizons(given: Any) -> list[int]:
    horizons = list(dict.fromkeys(np.ravel(given).tolist()))
    for horizon in horizons:
        if type(horizon) is not int:
            raise HarnessError(f"--horizon {horizon!r}: give a whole number of steps.")
    return horizons


def given_options(options: Any, kind: type, others: Iterable[str] = ()) -> dict[str, Any]:
    """`others` are the caller's own keywords, which a misspelt one may also have meant."""
    if unknown := options.keys() - kind.__annotations__.keys():
        close = difflib.get_close_matches(min(unknown), [*kind.__annotations__, *others], n=1)
        hint = "".join(f". Did you mean {name!r}?" for name in close)
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}{hint}")
    plain = {name: v.item() if isinstance(v, np.generic) else v for name, v in options.items()}
    return {name: value for name, value in plain.items() if is_given(value)}


def is_own(given: dict[str, Any]) -> bool:
    if "suite" in given:
        return str(given["suite"]).lower().endswith(saved.ENDING)
    return "data" in given


def own_data(given: dict[str, Any], progress: Progress) -> "OwnData":
    """Options that are given win over those of a saved suite."""
    from harness.suites.own import OwnData

    stored = saved.load_suite(paths.expanded(given["suite"])) if "suite" in given else {}
    options = stored | {name: value for name, value in given.items() if name != "suite"}
    source = options.pop("data")
    if isinstance(source, str) and not source:
        raise HarnessError("--data is empty. Give a file or a folder.")
    source = paths.expanded(source) if isinstance(source, str | PathLike) else source
    checked = OwnOptions.checked(options)
    if checked.name and checked.name.lower() in SUITES:
        raise HarnessError(f"--name {checked.name}: a built-in suite has it. Give another.")
    return OwnData.read(source, checked, progress)


def named_suite(given: dict[str, Any]) -> NamedSuite:
    name = choose_one("suite", str(given.get("suite", "demo")), SUITES)
    suite, data = SUITES[name], given.get("data")
    taken = {"suite", "configs", "benchmarks", "context", "horizon", *suite.options}
    if ignored := [option for option in given if option not in taken]:
        raise HarnessError(f"The {name} suite has no use for {flag(ignored[0])}. Drop it.")
    if not isinstance(data, str | PathLike | None):
        raise HarnessError(f"The {name} suite reads a path. To run a data frame, drop the suite.")
    named, series = split_names(given.get("benchmarks", ())), split_names(given.get("series", ()))
    if suite.series_are_benchmarks:
        series += [name for name in named if name.lower() not in ("all", *suite.benchmarks)]
    benchmarks = choose("benchmark", [n for n in named if n not in series], suite.benchmarks)
    selection = Selection(
        choose("config", given.get("configs", ()), suite.configs) or list(suite.configs),
        [name for name in suite.benchmarks if name in benchmarks or not benchmarks],
        None if data is None else paths.expanded(data),
        given.get("context"),
        _horizons(given.get("horizon", ())),
        given.get("partial", False),
        series,
        given.get("target"),
    )
    return NamedSuite(name, suite, selection)
