"""Which series a table is about: those of a run or a folder, in the chosen configs and groups."""

from collections import defaultdict

import pandas as pd

from harness.choices import Names, choose
from harness.results.filters import among, tasks_of
from harness.results.table import UNIT
from harness.suites.rules import Group
from harness.suites.task import Task


def groups_of(tasks: list[Task]) -> dict[Group, int]:
    """The full size of each group that these tasks, newest first, were meant to have."""
    sizes: dict[Group, int] = {}
    for definition in (task.definition for task in tasks):
        for benchmark, size in definition.expected.items():
            sizes.setdefault((definition.config, benchmark), size)
    for task in tasks:
        sizes = sizes | {g: n for g, n in task.definition.absent_groups.items() if g not in sizes}
    return sizes


def behaviours_of(tasks: list[Task]) -> dict[str, set[str]]:
    """The series that show each behaviour. The latest task that has a series labels it."""
    behaviours: dict[str, set[str]] = defaultdict(set)
    labelled: set[str] = set()
    for definition in (task.definition for task in tasks):
        for behaviour, names in definition.behaviours.items():
            behaviours[behaviour].update(set(names) - labelled)
        labelled.update(*definition.benchmarks.values())
    return {behaviour: names for behaviour, names in behaviours.items() if names}


def of_latest_run(rows: pd.DataFrame) -> pd.DataFrame:
    """Every entry's rows on the series of the latest run."""
    if not rows["age"].any():
        return rows
    return rows[among(rows, rows[rows["age"] == 0], UNIT)]


def in_chosen_groups(
    rows: pd.DataFrame, groups: list[Group], configs: Names, benchmarks: Names
) -> tuple[pd.DataFrame, list[Group]]:
    """The rows that the user chose, and the groups that were chosen whole.

    A behaviour's name in `benchmarks` chooses the series that show it.
    """
    all_configs, all_benchmarks = (dict.fromkeys(names) for names in zip(*groups, strict=True))
    configs = choose("config", configs, all_configs) or list(all_configs)
    rows = rows[rows["config"].isin(configs)]
    behaviours = behaviours_of(tasks_of(rows))
    benchmarks = choose("benchmark", benchmarks, all_benchmarks | behaviours, all_benchmarks)
    benchmarks = benchmarks or list(all_benchmarks)
    labelled = {name for behaviour in benchmarks for name in behaviours.get(behaviour, ())}
    rows = rows[rows["benchmark"].isin(benchmarks) | rows["series"].isin(labelled)]
    return rows, [(c, b) for c, b in groups if c in configs and b in benchmarks]


def expected_series(
    rows: pd.DataFrame, groups: list[Group], published: dict[Group, list[str]]
) -> int:
    """How many series the chosen groups have when they are complete. Slices of one add up."""
    sizes = groups_of(tasks_of(rows))
    planned = rows[rows["source"] == "run"][UNIT].drop_duplicates()
    counts = planned.groupby(["config", "benchmark"], observed=True).size().to_dict()
    sizes = {group: max(size, counts.get(group, 0)) for group, size in sizes.items()}
    sizes |= {group: len(names) for group, names in published.items()}
    return sum(sizes.get(group, 0) for group in groups)
