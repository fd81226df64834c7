"""Choosing parameters on the validation part."""

from itertools import product

import numpy as np

from harness.catalog.entries import Entry
from harness.execution import search
from harness.execution.plan import Cell
from harness.progress import Progress
from harness.results.reading import results_of
from harness.results.store import Store
from harness.scoring.contest import hold_contest
from harness.scoring.metrics import COST_RATIO, Metric, suite_metrics
from harness.scoring.scores import with_scores
from harness.suites.task import Task

Pairs = list[tuple[Entry, Task]]


def trial_pairs(groups: list[list[Entry]], tasks: list[Task]) -> Pairs:
    trials = [entry for group in groups if len(group) > 1 for entry in group]
    return [(entry, task) for task in map(search.validation_task, tasks) for entry in trials]


def searched_pairs(
    groups: list[list[Entry]],
    tasks: list[Task],
    trials: list[Cell],
    store: Store,
    progress: Progress,
) -> Pairs:
    """Each task with each entry's best setting on it, by the trials that have run."""
    pairs = []
    for task, group in product(tasks, groups):
        best, config = group[0], task.definition.config
        if len(group) > 1:
            cells = [c for c in trials if c.task.definition.config == config and c.entry in group]
            metric, losses = _losses(store, cells)
            best = search.chosen(group, losses)
            setting = next(entry.name for entry in group if entry.changed == best.changed)
            reason = f"by {metric.label}" if losses else "as no setting has a score"
            progress.note(f"{config}: {reason} on the validation part, {setting}.")
        pairs.append((best, task))
    return pairs


def _losses(store: Store, trials: list[Cell]) -> tuple[Metric, dict[str, float]]:
    """Of the settings that have one, over the series that any of them answered."""
    results = results_of(store, [cell.record for cell in trials])
    metric = suite_metrics(None, results, COST_RATIO)[0]
    contest = hold_contest(with_scores(results, [metric]), metric)
    contest = contest.within(np.isfinite(contest.loss).sum(axis=1) > 0)
    means = zip(contest.lines, contest.mean(contest.loss).tolist(), strict=True)
    return metric, {line.name: loss for line, loss in means if np.isfinite(loss)}
