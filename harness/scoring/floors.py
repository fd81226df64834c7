"""Where a trivial forecast beats every model."""

from collections.abc import Iterator

import numpy as np

from harness.catalog.entries import FLOORS
from harness.results.table import Results, listed
from harness.scoring.contest import MIN_SERIES, Contest, hold_contest, ranks_of
from harness.scoring.leaderboard import breakdown
from harness.scoring.metrics import Metric, built_in
from harness.suites.rules import Group

_SQUARED = ("rmsse", "rmse", "mse", "r2")
_REASONS = {
    "mse_norm": "it weighs the large errors more",
    "mae_norm": "it weighs the large errors less",
    "rmsse": "it weighs the bursts that a flat forecast misses",
    "provisioning_cost": "it charges more for forecasting too low",
}


def second_opinion(metric: Metric, cost_ratio: float) -> Metric:
    """The metric to read where a trivial forecast wins under this one."""
    if metric.spans_channels:
        return built_in()["mae_norm" if metric.name == "mse_norm" else "mse_norm"]
    return built_in(cost_ratio)["provisioning_cost" if metric.name in _SQUARED else "rmsse"]


def _groups(contest: Contest, results: Results) -> Iterator[tuple[Group, Contest]]:
    """The leaderboard's groups on each config. Labels divide a benchmark, which counts too,
    and so does the whole table if it has a benchmark that is too small."""
    parts = {name: contest.benchmark == name for name in results.benchmarks}
    if len(parts) > 1 and min(contest.within(p).series_count for p in parts.values()) < MIN_SERIES:
        parts["all benchmarks together"] = np.ones(len(contest.series), bool)
    for name, members in (parts | breakdown(contest, results, "benchmark")).items():
        for config in results.configs:
            part = contest.within(members & (contest.config == config))
            if part.series_count >= MIN_SERIES:
                yield (config, name), part


def floor_victories(contest: Contest, results: Results) -> dict[str, list[Group]]:
    """For each trivial forecast, the groups in which it outranks all other ranked entries.

    It need only tie with another trivial one. A group too small to have a winner has none.
    """
    # A reference line follows the entry of its name, and so is the one that counts.
    floors = {line.name: index for index, line in enumerate(contest.lines) if line.name in FLOORS}
    victories: dict[str, list[Group]] = {}
    for group, part in _groups(contest, results):
        for name, floor in floors.items():
            rivals = [index for index in contest.ranked if contest.lines[index].name != name]
            loss = part.loss[:, [floor, *rivals]]
            tie = [contest.lines[index].name in FLOORS for index in rivals]
            totals = ranks_of(loss).sum(axis=0)
            ahead = np.where(tie, totals[0] <= totals[1:], totals[0] < totals[1:])
            if ahead.all() and (totals[0] < totals[1:]).any() and not np.isnan(loss).any():
                victories.setdefault(name, []).append(group)
    return victories


def floor_warnings(contest: Contest, results: Results, instead: Metric) -> list[str]:
    """Where a trivial forecast wins, and whether it also does under the second opinion."""
    victories, metric = floor_victories(contest, results), contest.metric
    if not victories:
        return []
    ranked = {contest.lines[index].name for index in contest.ranked}
    warnings = [
        f"Floor warning: by {metric.label}, the trivial forecast {name} beats "
        f"every {'other ' if name in ranked else ''}ranked model on {listed(groups)}."
        for name, groups in victories.items()
    ]
    lost = dict.fromkeys(group for groups in victories.values() for group in groups)
    advice = f"Read {instead.label} (--metric {instead.name}) instead: {_REASONS[instead.name]}."
    if results.has(instead.name).all():
        again = floor_victories(hold_contest(results, instead), results).values()
        both = [group for group in lost if any(group in groups for groups in again)]
        if len(both) == len(lost):
            advice = f"By {instead.label}, a trivial forecast wins there too."
        elif both:
            advice += f" By it, a trivial forecast still wins on {listed(both)}."
        else:
            advice += " By it, no trivial forecast wins there."
    return [*warnings, advice]
