"""The leaderboard: average ranks with their intervals, skill, mean scores and coverage."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.errors import HarnessError
from harness.results.table import Results
from harness.scoring.bootstrap import has_intervals, interval, resampled_means
from harness.scoring.comparison import Values
from harness.scoring.contest import Contest, log_ratios, skill
from harness.scoring.lines import Line

STANDINGS = ("ranked", "reference", "unranked")
# What every view of a contest adds.
COMMON = ("metric", "aggregation", "series", "undefined", "partial", "synthetic")


Parts = dict[str, NDArray[np.bool_]]


def breakdown(contest: Contest, results: Results, by: str) -> Parts:
    """The units of each benchmark, config, level or characteristic.

    Where the series are labelled with behaviours, those take the place of the benchmarks.
    """
    if by == "config":
        return {name: contest.config == name for name in results.configs}
    if by == "characteristic":
        return _by_trait(contest, results)
    if by == "level":
        return _by_level(contest)
    if results.behaviours and not contest.metric.spans_channels:
        series = pd.Index(contest.series)
        parts = {name: series.isin(members) for name, members in results.behaviours.items()}
        return {name: units for name, units in parts.items() if units.any()}
    return {name: contest.benchmark == name for name in results.benchmarks}


def _by_level(contest: Contest) -> Parts:
    level_of = contest.rules.level_of
    if level_of is None or contest.metric.spans_channels:
        raise HarnessError("--by level needs the netts suite and a metric that scores each series.")
    levels = np.array(list(map(level_of, contest.series)))
    return {name: levels == name for name in sorted(set(levels.tolist()))}


def _by_trait(contest: Contest, results: Results) -> Parts:
    having: dict[str, set[str]] = {}
    for task in dict.fromkeys(cell.task for cell in results.cells.values()):
        for trait, names in task.definition.traits.items():
            having.setdefault(trait, set()).update(names)
    if not having:
        raise HarnessError("--by characteristic needs a run on TFB, with its FORECAST_META.csv.")
    parts: Parts = {}
    for trait, members in having.items():
        pairs = zip(contest.benchmark, contest.series, strict=True)
        has = np.array([benchmark in members or name in members for benchmark, name in pairs], bool)
        parts |= {trait: has, f"not {trait}": ~has}
    return {name: units for name, units in parts.items() if units.any()}


def leaderboard(contest: Contest, parts: Parts) -> pd.DataFrame:
    """`parts` become columns of average ranks. Reference and unranked lines follow, with none.

    The frame's `attrs["group_sizes"]` has the number of series behind each of those columns.
    """
    ranked, count = contest.ranked, len(contest.lines)

    def spread(values: Values) -> Values:
        column = np.full(count, np.nan)
        column[ranked] = values.round(10)  # so that equal averages are equal
        return column

    average = contest.mean(contest.ranks)
    moving = contest.for_skill
    logs = log_ratios(moving.loss, moving.baseline[:, None])
    logs[:, [line.lacks is not None for line in contest.lines]] = np.nan
    if moving is contest:  # one resampling serves both
        draws = resampled_means(contest, np.hstack([contest.ranks, logs]))
        rank_draws, log_draws = draws[:, : len(ranked)], draws[:, len(ranked) :]
    else:
        rank_draws = resampled_means(contest, contest.ranks)
        log_draws = resampled_means(moving, logs)
    tied = np.zeros(count, bool)
    if ranked:
        gaps = rank_draws - rank_draws[:, [average.argmin()]]
        tied[ranked] = interval(gaps)[0] <= 1e-9

    level = spread(average)
    place = np.where(np.isnan(level), np.nan, 1 + (level[:, None] > level).sum(axis=1))
    gain, standing = skill(moving.mean(logs)), [_standing(line) for line in contest.lines]
    head: dict[str, Any] = {
        "rank": pd.array(place, dtype="Int64"),
        "model": [contest.label(index) for index in range(count)],
        "avg_rank": level,
    }
    tail = {
        **dict(zip(("rank_low", "rank_high"), map(spread, interval(rank_draws)), strict=True)),
        "skill": gain,
        **dict(zip(("skill_low", "skill_high"), interval(skill(log_draws)), strict=True)),
        **_first_places(contest),
        "score": contest.mean(contest.score),
        "coverage": [line.coverage for line in contest.lines],
        "tied_with_first": pd.arrays.BooleanArray(tied, np.full(count, not has_intervals(contest))),
        "standing": standing,
        "source": [line.source for line in contest.lines],
        "note": list(map(_note, contest.lines, tied & (place > 1))),
    }
    taken, sizes = {*head, *tail, *COMMON}, {}
    for name, kept in parts.items():
        part, column = contest.within(kept), f"{name} (group)" if name in taken else name
        head[column], sizes[column] = spread(part.mean(contest.ranks[kept])), part.series_count
    order = np.lexsort((-gain, place, np.array([STANDINGS.index(word) for word in standing])))
    table = pd.DataFrame(head | tail).take(order).reset_index(drop=True)
    table.attrs["group_sizes"] = sizes
    return table


def _first_places(contest: Contest) -> dict[str, Any]:
    """TFB's "Ranks": the series on which each entry is best. A tie counts for all who share it."""
    if not contest.rules.counts_first_places:
        return {}
    firsts = np.full(len(contest.lines), np.nan)
    firsts[contest.ranked] = contest.best.sum(axis=0)
    return {"ranks": pd.array(firsts, dtype="Int64")}


def _standing(line: Line) -> str:
    return "reference" if line.reference else "unranked" if line.lacks else "ranked"


def _note(line: Line, tied: bool) -> str:
    marks = ["reference"] if line.reference else []
    if line.lacks:
        marks.append(line.lacks if line.reference else f"unranked: {line.lacks}")
    if line.source != "run":
        marks.append("imported" if line.source == "imported" else "partly imported")
    marks += line.caveats
    if tied:
        marks.append("tied with first")
    return ", ".join(marks)
