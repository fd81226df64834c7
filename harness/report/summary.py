"""A contest in plain words, and its hardest and easiest series."""

import numpy as np
import pandas as pd

from harness.report.tables import one_line
from harness.scoring.bootstrap import has_intervals
from harness.scoring.contest import BASELINE, MIN_SERIES, Contest, log_ratios
from harness.scoring.leaderboard import Parts

_EXTREMES = 6


def sentences(contest: Contest, board: pd.DataFrame, parts: Parts) -> list[str]:
    """What a leaderboard with a column for each of the `parts` says."""
    ranked, label = board[board["standing"] == "ranked"], contest.metric.label
    if ranked.empty or not len(contest.series):
        return [f"No entry can be ranked by {label}."]
    first = ranked.iloc[0]
    if len(ranked) == 1:
        said = [f"{first['model']} is the only ranked entry."]
        said += _against_baseline(contest, first["model"])
    elif contest.series_count < MIN_SERIES:
        said = [
            f"With {contest.series_count} series, there are too few to name a winner. The table "
            f"has the {len(ranked)} entries' average ranks by {label}."
        ]
    else:
        said = [*_on_the_lead(contest, ranked), *_against_baseline(contest, first["model"])]
        if len(parts) > 1:
            said += _best_on_each(contest, parts)
    return [one_line(sentence) for sentence in said]


def _on_the_lead(contest: Contest, ranked: pd.DataFrame) -> list[str]:
    winners = ranked["model"][ranked["rank"] == 1].tolist()
    close = ranked["model"][ranked["tied_with_first"] & (ranked["rank"] > 1)].tolist()
    said = [
        f"{_joined(winners)} {'ranks' if len(winners) == 1 else 'rank'} first of {len(ranked)} by "
        f"{contest.metric.label}, with an average rank of {ranked['avg_rank'].iloc[0]:.2f}."
    ]
    if not has_intervals(contest):
        said.append("There are too few scores to tell a lead from chance.")
    elif close:
        said.append(f"These series cannot tell that lead from chance against {_joined(close)}.")
    elif len(winners) == 1:
        said.append("The lead holds when the series are resampled.")
    return said


def _against_baseline(contest: Contest, entry: str) -> list[str]:
    """The median of the series' ratios to seasonal naive, and the count of those below 1."""
    line = next(index for index in contest.ranked if contest.lines[index].name == entry)
    logs = log_ratios(contest.loss[:, line], contest.baseline)
    if entry == BASELINE or contest.metric.spans_channels or np.isnan(logs).any():
        return []
    ratios = np.exp(pd.Series(logs).groupby(contest.series).mean())
    gap = float(np.median(ratios)) - 1
    side = "below" if gap < 0 else "above"
    compared = f"{abs(gap):.0%} {side}" if abs(gap) >= 0.005 else "about"
    return [
        f"On a typical series (the median), the error of {entry} is {compared} that of seasonal "
        f"naive, which it beats on {(ratios < 1).sum():,} of {len(ratios):,} series."
    ]


def _best_on_each(contest: Contest, parts: Parts) -> list[str]:
    won: dict[str, list[str]] = {}
    small = []
    for name, kept in parts.items():
        part = contest.within(kept)
        group = f"{name} ({part.series_count:,})"
        if part.series_count >= MIN_SERIES:
            means = part.mean(part.ranks).round(9)
            best = np.array(contest.ranked)[means == means.min()]
            won.setdefault(_joined([contest.lines[i].name for i in best]), []).append(group)
        elif part.series_count:
            small.append(group)
    winners = "; ".join(f"{entries} on {_joined(groups)}" for entries, groups in won.items())
    said = [f"Best by group: {winners}."] if won else []
    if small:
        said.append(f"Too few series to name a winner: {_joined(small)}.")
    return said


def _joined(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def extremes(contest: Contest) -> dict[str, list[dict[str, str]]]:
    """The series on which the middle entry does worst and best, with its score there."""
    if not contest.ranked:
        return {"hardest": [], "easiest": []}
    loss = contest.loss[:, contest.ranked]
    places = np.array(contest.ranked)[loss.argsort(axis=1, kind="stable")]
    best, middle = contest.order[:, 0], places[:, (len(contest.ranked) - 1) // 2]
    order = contest.loss[range(len(loss)), middle].argsort(kind="stable")

    def row(unit: int) -> dict[str, str]:
        score = contest.score[unit, middle[unit]]
        return {
            "series": one_line(contest.series[unit]),
            "config": one_line(contest.config[unit]),
            "benchmark": one_line(contest.benchmark[unit]),
            "median": "failed" if np.isnan(score) else f"{score:.3g}",
            "best": one_line(contest.lines[best[unit]].name),
        }

    def first(units: np.ndarray) -> list[dict[str, str]]:
        """Each series once, in its most extreme config."""
        distinct = units[~pd.Index(contest.series[units]).duplicated()]
        return list(map(row, distinct[: min(_EXTREMES, (len(distinct) + 1) // 2)]))

    return {"hardest": first(order[::-1]), "easiest": first(order)}
