"""Closer looks at a contest: each series, pairs of entries, significance, and seeds."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from harness.errors import HarnessError
from harness.results.table import Results
from harness.scoring.bootstrap import interval, resampled_means
from harness.scoring.contest import Contest, hold_contest, log_ratios, ranks_of, skill, wins
from harness.scoring.leaderboard import COMMON
from harness.scoring.leads import lead_is_sure
from harness.scoring.significance import friedman_nemenyi


def best_first(contest: Contest) -> list[int]:
    order = np.argsort(contest.mean(contest.ranks).round(9), kind="stable")
    return [contest.ranked[position] for position in order]


def _rivals(contest: Contest) -> list[int]:
    if len(contest.ranked) < 2 or not len(contest.series):
        raise HarnessError("This view compares ranked entries, and needs two. Run another model.")
    return best_first(contest)


def pairs(contest: Contest, intervals: bool = True) -> pd.DataFrame:
    """Each entry's win rate and skill over each other one."""
    ours, theirs = map(list, zip(*permutations(_rivals(contest), 2), strict=True))
    names = np.array([line.name for line in contest.lines], object)
    table = pd.DataFrame({"model": names[ours], "opponent": names[theirs]})
    for name, part, compare, turn in (
        ("win_rate", contest, wins, np.asarray),
        ("skill", contest.for_skill, log_ratios, skill),
    ):
        values = compare(part.loss[:, ours], part.loss[:, theirs])
        table[name] = turn(part.mean(values))
        if intervals:
            bounds = interval(turn(resampled_means(part, values)))
            table[f"{name}_low"], table[f"{name}_high"] = bounds
    return table.assign(coverage=[contest.lines[index].coverage for index in ours])


def significance(contest: Contest) -> pd.DataFrame:
    """A row for each config, benchmark and entry. Entries that share a group are tied."""
    _rivals(contest)
    rows = []
    for (config, benchmark), part in contest.groups().items():
        test = friedman_nemenyi(part.ranks)
        for entry in np.argsort(test.average_ranks, kind="stable"):
            line = contest.lines[contest.ranked[entry]]
            groups = [str(n) for n, members in enumerate(test.groups, 1) if entry in members]
            rows.append(
                {
                    "config": config,
                    "benchmark": benchmark,
                    "model": line.name,
                    "avg_rank": test.average_ranks[entry],
                    "tie_groups": " ".join(groups),
                    "critical_difference": test.critical_difference,
                    "friedman": test.statistic,
                    "p_value": test.p_value,
                    "series": len(part.series),
                    "coverage": np.isfinite(part.loss[:, contest.ranked[entry]]).mean(),
                }
            )
    return pd.DataFrame(rows)


def seeds(contest: Contest, results: Results) -> pd.DataFrame:
    """Each entry with one seed at a time, against the others' means over all of theirs."""
    table, rows = results.rows, []
    for index in best_first(contest):
        line, ranks, means = contest.lines[index], [], []
        own = (table["model"] == line.name) & ~table["reference"]
        for seed in table["seed"][own].unique():
            one = replace(results, rows=table[~own | (table["seed"] == seed)])
            alone = hold_contest(one, contest.metric)
            # A seed that lacks part of the table is left out.
            if (
                len(alone.series) == len(contest.series)
                and not np.isnan(alone.loss[:, index]).any()
            ):
                all_ranks = alone.mean(ranks_of(alone.loss[:, contest.ranked]))
                ranks.append(all_ranks[contest.ranked.index(index)])
                means.append(alone.mean(alone.score[:, index]))
        row: dict[str, object] = {"model": line.name, "seeds": len(ranks)}
        for name, values in (("avg_rank", ranks), ("score", means)):
            spread = pd.Series(values, dtype=float)
            row |= {name: spread.mean(skipna=False), f"{name}_sd": spread.std(skipna=False)}
            row |= {f"{name}_min": spread.min(), f"{name}_max": spread.max(skipna=False)}
        rows.append(row | {"coverage": line.coverage})
    if not rows:
        raise HarnessError("No entry is ranked. `harness rank` says what each one lacks.")
    return pd.DataFrame(rows)


def scores_by_unit(contest: Contest, results: Results) -> pd.DataFrame:
    """A row for each config and series, or dataset: the best two lines, and every line's score."""
    if not contest.ranked:
        raise HarnessError("No entry is ranked. `harness rank` says what each one lacks.")
    table = pd.DataFrame({"config": contest.config, "benchmark": contest.benchmark})
    table["series"] = contest.series
    if results.behaviours and not contest.metric.spans_channels:
        table["behaviours"] = results.behaviours_in_words(contest.series)
    names = np.array([contest.label(index) for index in range(len(contest.lines))])[contest.order]
    loss = np.take_along_axis(contest.loss, contest.order, axis=1)
    is_best = np.isfinite(loss) & (loss == loss[:, :1])
    is_next = np.isfinite(loss) & ~is_best
    table["best"] = [" = ".join(row[kept]) for row, kept in zip(names, is_best, strict=True)]
    table["runner_up"] = ["".join(row[kept][:1]) for row, kept in zip(names, is_next, strict=True)]
    table["lead_is_sure"] = lead_is_sure(contest, results)
    others = (index for index, line in enumerate(contest.lines) if not line.ranked)
    for index in (*best_first(contest), *others):
        label = contest.label(index)
        table[f"{label} (entry)" if label in (*table, *COMMON) else label] = contest.score[:, index]
    return table
