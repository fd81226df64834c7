"""A parameter search: each setting is a sealed cell of its own, on the validation part."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product

from harness.catalog.entries import Entry, with_params
from harness.errors import HarnessError
from harness.suites import SEARCH_SUFFIX
from harness.suites.size import within_size
from harness.suites.task import Task

MAX_SETTINGS = 8


def candidates(entries: list[Entry], space: Mapping[str, Iterable[object]]) -> list[list[Entry]]:
    """Each entry in each of its settings. One that has none of the parameters has just one."""
    values = {key: _listed(given) for key, given in space.items()}
    settings: list[list[Entry]] = [[entry] for entry in entries]
    for key, options in values.items():
        # Giving a value to all the entries checks the key, and shows which of them take it.
        tried = [with_params(entries, {key: value}) for value in options]
        for index, entry in enumerate(entries):
            if len({attempt[index].name for attempt in tried}) > 1:
                pairs = product(settings[index], options)
                settings[index] = [with_params([e], {key: value})[0] for e, value in pairs]
            if len(settings[index]) > MAX_SETTINGS:
                raise HarnessError(
                    f"--search gives {entry.name} more than {MAX_SETTINGS} settings. Try fewer."
                )
    return [list({entry.name: entry for entry in group}.values()) for group in settings]


def _listed(given: Iterable[object]) -> list[object]:
    if isinstance(given, str):
        given = [part.strip() for part in given.split(";" if ";" in given else ",")]
    options = list(given) if isinstance(given, Iterable) else [given]
    if not 2 <= len(options) <= MAX_SETTINGS:
        raise HarnessError(f"--search takes 2 to {MAX_SETTINGS} values, as in lookback=96,336.")
    return options


def validation_task(task: Task) -> Task:
    """The task moved back by one part, with each series cut off at its first origin."""
    definition, windows = task.definition, task.definition.windows
    end = windows.origins[0]
    if end - windows.train_end < windows.horizon:
        raise HarnessError(
            f"--search needs a validation part of at least one horizon, and {definition.config} "
            f"has {max(0, end - windows.train_end)} steps. Drop it, or use --param."
        )
    # Trials stop early on a part of their own, which has the same share of their history.
    stopping = max(windows.horizon, windows.train_end * (end - windows.train_end) // end)
    context = windows.context
    if context and windows.training_context:  # It was all that there is, and now there is less.
        context = max(windows.training_context, min(context, windows.train_end))
    moved = replace(
        windows,
        context=context,
        train_end=windows.train_end - stopping,
        test_start=windows.train_end,
        end=end,
    )
    moved = within_size(moved, len(task.panel.names), definition.channels > 1)
    definition = replace(definition, suite=definition.suite + SEARCH_SUFFIX, windows=moved)
    return Task(definition, task.panel.until(end, windows.first_origins(task.panel.extents[0])))


def chosen(group: list[Entry], losses: Mapping[str, float]) -> Entry:
    """The setting with the least loss, named as the search. A tie goes to the first."""
    best = min(group, key=lambda entry: losses.get(entry.name, math.inf))
    trials = [{"changed": e.changed, "loss": losses.get(e.name)} for e in group]
    return replace(best, trials=trials)
