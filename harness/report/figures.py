"""The figures of one contest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.report import charts
from harness.report.provenance import costs
from harness.report.tables import one_line
from harness.results.table import Results
from harness.scoring.comparison import Values
from harness.scoring.contest import Contest, log_ratios, skill, wins
from harness.scoring.leaderboard import breakdown
from harness.scoring.significance import ALPHA, friedman_nemenyi
from harness.scoring.views import best_first, pairs

_PERCENTILES = (5, 25, 50, 75, 95)


@dataclass(frozen=True)
class Figure:
    """One `variant` of the figure in a `section` of the page."""

    section: str
    variant: str
    title: str
    spec: charts.Spec


def contest_figures(contest: Contest, board: pd.DataFrame, results: Results) -> Iterator[Figure]:
    if not (contest.ranked and len(contest.series)):
        return
    label, ranked = contest.metric.label, board[board["standing"] == "ranked"]
    bounds = zip(*(ranked[c] for c in ("model", "avg_rank", "rank_low", "rank_high")), strict=True)
    rows = [{"model": one_line(m), "rank": r, "low": a, "high": b} for m, r, a, b in bounds]
    yield Figure(
        "ranks", "", f"Average rank by {label}, with 95% intervals", charts.intervals(rows)
    )
    yield from _heat_maps(contest, results)
    if len(contest.ranked) > 1:
        yield from _critical_differences(contest, results)
        yield _wins(contest)
    yield from _distributions(contest)
    for variant, (title, cost) in costs(results).items():
        measured = [row | {"cost": cost[row["model"]]} for row in rows if row["model"] in cost]
        if measured:
            spec = charts.trade_off(measured, title, len(rows))
            yield Figure("cost", variant, f"Average rank by {label} against {title}", spec)


def _shown(contest: Contest) -> dict[int, str]:
    """The ranked lines, best first, and then the complete reference lines."""
    lines = contest.lines
    references = [i for i, line in enumerate(lines) if line.reference and not line.lacks]
    names = {i: one_line(lines[i].name) for i in best_first(contest)}
    return names | {i: f"{one_line(lines[i].name)} (reference)" for i in references}


def _heat_maps(contest: Contest, results: Results) -> Iterator[Figure]:
    shown, label = _shown(contest), contest.metric.label
    loss = contest.loss[:, list(shown)]
    # For a ranked line this is its rank, and for a reference line its place among the ranked.
    places = 0.5 + sum(wins(contest.loss[:, [rival]], loss) for rival in contest.ranked)

    def cells(values: Values, units: NDArray[np.bool_], by: str = "benchmark") -> charts.Rows:
        rows = []
        for name, members in breakdown(contest, results, by).items():
            if (kept := members & units).any():
                part = contest.within(kept)
                column = one_line(f"{name} ({part.series_count:,})")
                means = zip(shown.values(), part.mean(values[kept]), strict=True)
                rows += [{"model": m, "column": column, "value": v} for m, v in means]
        return rows

    scopes: dict[str, tuple[str | None, str]] = {"all configs": (None, "benchmark")}
    if any(cell.task.definition.traits for cell in results.cells.values()):
        scopes["by characteristic"] = None, "characteristic"
    if len(results.configs) > 1:
        scopes |= {one_line(config): (config, "benchmark") for config in results.configs}
    for scope, (config, by) in scopes.items():
        if rows := cells(np.asarray(places), (contest.config == config) | (not config), by):
            # Rounded as the table rounds: a browser takes a half the other way.
            rows = [row | {"value": round(float(row["value"].round(10)), 2)} for row in rows]
            spec = charts.heat_map(rows, ".2f", len(contest.ranked) + 0.5, 1, diverging=False)
            yield Figure("behaviour", f"rank, {scope}", f"Average rank by {label}, {scope}", spec)
    logs = log_ratios(loss, contest.baseline[:, None])
    if not np.isnan(logs).any():
        rows = [row | {"value": skill(row["value"])} for row in cells(logs, ~contest.idle)]
        spec = charts.heat_map(rows, ".0%", -0.6, 0.6, diverging=True)
        yield Figure("behaviour", "skill", f"Skill over seasonal naive by {label}", spec)


def _critical_differences(contest: Contest, results: Results) -> Iterator[Figure]:
    names, groups = [one_line(contest.lines[i].name) for i in contest.ranked], contest.groups()
    for config, benchmark in ((c, b) for b in results.benchmarks for c in results.configs):
        if (part := groups.get((config, benchmark))) is None or len(part.series) < 2:
            continue
        test = friedman_nemenyi(part.ranks)
        ranks = {names[i]: test.average_ranks[i] for i in test.average_ranks.argsort(kind="stable")}
        ties = [[names[i] for i in group] for group in test.groups]
        variant = one_line(f"{benchmark}, {config}")
        title = (
            f"{variant} by {contest.metric.label}: {len(part.series)} series, critical difference "
            f"{test.critical_difference:.2f}, Friedman p = {test.p_value:.2g}"
        ) + ("" if test.p_value < ALPHA else ", so no entry stands out")
        spec = charts.critical_difference(ranks, ties, test.critical_difference)
        yield Figure("significance", variant, title, spec)


def _wins(contest: Contest) -> Figure:
    table = pairs(contest, intervals=False)
    rates = table.set_index(["model", "opponent"])["win_rate"].to_dict()
    names = table["model"].unique()
    rows = [
        {"model": one_line(ours), "column": one_line(theirs), "value": rates.get((ours, theirs))}
        for ours in names
        for theirs in names
    ]
    title = f"How often the row beats the column by {contest.metric.label}"
    return Figure("wins", "", title, charts.heat_map(rows, ".0%", 0, 1, diverging=True))


def _distributions(contest: Contest) -> Iterator[Figure]:
    rows: charts.Rows = []
    for index, name in _shown(contest).items():
        scores = contest.score[:, index]
        if len(answered := scores[np.isfinite(scores)]):
            # Without its failures an entry looks better than it is, so the label owns up to them.
            failed = len(scores) - len(answered)
            label = f"{name} ({failed} failed)" if failed else name
            keys = (f"p{percent}" for percent in _PERCENTILES)
            row = dict(zip(keys, np.percentile(answered, _PERCENTILES), strict=True))
            rows.append(row | {"model": label, "reference": contest.lines[index].reference})
    if rows:
        least, most = min(row["p5"] for row in rows), max(row["p95"] for row in rows)
        spec = charts.boxes(rows, contest.metric.label, 0 < 20 * least < most)
        title = f"{contest.metric.label} over the series: percentiles 5, 25, 50, 75 and 95"
        yield Figure("distribution", "", title, spec)
