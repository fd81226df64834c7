"""Reads and checks a model's parameters."""

from typing import Any

from netts_protocol import ParameterError, Setup, Unsupported

LONGEST_LOOKBACK = 100_000


def within(setup: Setup, name: str, low: float, high: float) -> Any:
    """A parameter's value, which must lie from `low` to `high`."""
    if not low <= (value := setup.params[name]) <= high:
        raise ParameterError(f"{name} is {value}. Use {low:g} to {high:g}.")
    return value


def chosen_lookback(setup: Setup, name: str = "lookback") -> int | None:
    """The steps to look back: the parameter, or at 0 the task's context. None is all history."""
    asked, context = within(setup, name, 0, LONGEST_LOOKBACK), setup.task.context
    if context is not None and asked > context:
        raise Unsupported(f"{name} is {asked}, above the task's context of {context}")
    return asked or context


def fixed_lookback(setup: Setup, name: str = "lookback") -> int:
    """The steps to look back for a method that needs a number, and so cannot take all history."""
    task = setup.task
    return chosen_lookback(setup, name) or task.usual_lookback or 2 * max(task.season, task.horizon)
