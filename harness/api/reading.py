"""Scores and ranks from a results folder."""

from collections.abc import Iterable

import pandas as pd

from harness.api.opening import FolderOrRun, open_results
from harness.choices import BREAKDOWNS, VIEWS, Breakdown, Names, View, choose_one, choose_whole
from harness.errors import HarnessError
from harness.report.captions import captioned_scores, captioned_view
from harness.results.table import KEYS, Results
from harness.scoring import views
from harness.scoring.contest import hold_contest
from harness.scoring.floors import floor_warnings, second_opinion
from harness.scoring.leaderboard import breakdown, leaderboard
from harness.scoring.metrics import (
    COST_RATIO,
    Metric,
    MetricChoice,
    built_in,
    suite_metrics,
)
from harness.scoring.scores import scores_table, with_scores


def scores(
    results: FolderOrRun = "results",
    *,
    metrics: MetricChoice | Iterable[MetricChoice] | None = None,
    models: Names = (),
    without: Names = (),
    series: Names = (),
    suite: str | None = None,
    configs: Names = (),
    benchmarks: Names = (),
    cost_ratio: float = COST_RATIO,
) -> pd.DataFrame:
    """A row of scores for each entry, config, benchmark, series and seed.

    A metric is a name, a `Metric`, or a function of one series' truth and forecast.
    `suite` defaults to the one that ran last, and `metrics` to those usual for it.
    A reference line has rows only if `models` names it.
    """
    found = open_results(
        results,
        suite,
        to_compare=False,
        configs=configs,
        benchmarks=benchmarks,
        models=models,
        without=without,
    )
    chosen = suite_metrics(metrics, found, cost_ratio)
    scored = with_scores(found.without_references(), chosen)
    table = scores_table(scored, chosen)
    if wanted := choose_whole("series", series, table["series"].tolist()):
        table = table[table["series"].isin(wanted)]
    table = table.sort_values(KEYS, ignore_index=True)
    return captioned_scores(table, scored)


def rank(
    results: FolderOrRun = "results",
    *,
    metric: MetricChoice | None = None,
    view: View = "leaderboard",
    by: Breakdown = "benchmark",
    models: Names = (),
    without: Names = (),
    suite: str | None = None,
    configs: Names = (),
    benchmarks: Names = (),
    cost_ratio: float = COST_RATIO,
) -> pd.DataFrame:
    """The leaderboard: each entry's average rank, overall and `by` benchmark, config or level.

    Ranks are computed among the `models`, by default all, less those in `without`.
    Reference lines and entries that cannot be ranked follow, with no rank: see `standing`.
    The title and the warnings are in the frame's `attrs`.
    """
    shown, split = choose_one("view", view, VIEWS), choose_one("breakdown", by, BREAKDOWNS)
    found = open_results(
        results, suite, configs=configs, benchmarks=benchmarks, models=models, without=without
    )
    chosen = one_metric(metric, found, cost_ratio)
    other = second_opinion(chosen, cost_ratio)
    scored = with_scores(found, [chosen, other])
    contest = hold_contest(scored, chosen)
    if shown == "series":
        table = views.scores_by_unit(contest, scored)
    elif shown == "pairs":
        table = views.pairs(contest)
    elif shown == "significance":
        table = views.significance(contest)
    elif shown == "seeds":
        table = views.seeds(contest, scored)
    else:
        table = leaderboard(contest, breakdown(contest, scored, split))
    return captioned_view(table, shown, contest, scored, floor_warnings(contest, scored, other))


def list_metrics() -> pd.DataFrame:
    """The built-in metrics."""
    return pd.DataFrame(
        {
            "metric": metric.name,
            "best": str(metric.best),
            "scores_each": "dataset" if metric.spans_channels else "series",
            "description": metric.description,
        }
        for metric in built_in().values()
    )


def one_metric(choice: MetricChoice | None, results: Results, cost_ratio: float) -> Metric:
    chosen = suite_metrics(choice, results, cost_ratio)
    if choice and len(chosen) != 1:
        raise HarnessError(f"--metric {choice!r}: give one metric. `harness metrics` lists them.")
    return chosen[0]
