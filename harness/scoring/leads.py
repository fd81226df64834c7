"""Whether a lead on one series can be told from chance, judging by its windows."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from harness.results.table import Results
from harness.scoring.comparison import Comparison, Values
from harness.scoring.contest import Contest, hold_contest
from harness.scoring.metrics import Metric
from harness.scoring.scores import with_scores
from harness.scoring.significance import ALPHA

# Neighbouring windows err alike, so they are taken together, in at most so many stretches.
STRETCHES = 8


def lead_is_sure(contest: Contest, results: Results) -> pd.api.extensions.ExtensionArray:
    """For each unit, whether a paired t test tells its best line from its second.

    It is empty where there is no second, or one of the two has no stored forecasts.
    """
    from scipy.special import stdtrit

    if contest.order.shape[1] < 2:
        return pd.array([None] * len(contest.series), dtype="boolean")
    units = np.arange(len(contest.series))
    best, second = contest.order[:, 0], contest.order[:, 1]
    losses = _losses_by_stretch(contest, results)
    with np.errstate(all="ignore"):
        gaps = np.ma.masked_invalid(losses[units, second] - losses[units, best])
        count = gaps.count(axis=1)
        error = (gaps.std(axis=1, ddof=1) / np.sqrt(count)).filled(np.inf)
        sure = gaps.mean(axis=1).filled(0) > stdtrit(count - 1, 1 - ALPHA / 2) * error
    ours, theirs = contest.loss[units, best], contest.loss[units, second]
    only_one_answered = np.isfinite(ours) & np.isinf(theirs)
    ran_here = np.array([line.source == "run" for line in contest.lines])
    unknown = np.isnan(theirs) | ~(ran_here[best] & ran_here[second] | only_one_answered)
    return pd.arrays.BooleanArray((sure & (ours < theirs)) | only_one_answered, unknown)


def _losses_by_stretch(contest: Contest, results: Results) -> Values:
    """(unit, line, stretch): the loss on each stretch of the windows by itself."""
    stretches = [
        replace(
            contest.metric,
            name=f"stretch {number}",
            score=partial(_on_stretch, contest.metric, number),
            cache_key=None,
        )
        for number in range(STRETCHES)
    ]
    scored = with_scores(results, stretches)
    units = pd.MultiIndex.from_arrays([contest.config, contest.benchmark, contest.series])
    losses = np.full((*contest.loss.shape, STRETCHES), np.nan)
    for number, metric in enumerate(stretches if results.cells else ()):
        part = hold_contest(scored, metric)
        places = units.get_indexer(
            pd.MultiIndex.from_arrays([part.config, part.benchmark, part.series])
        )
        losses[places[places >= 0], :, number] = part.loss[places >= 0]
    return losses


def _on_stretch(metric: Metric, number: int, pair: Comparison) -> Values:
    count = pair.point.shape[1]
    windows = slice(count * number // STRETCHES, count * (number + 1) // STRETCHES)
    if windows.start == windows.stop:
        return np.full(() if metric.spans_channels else len(pair.point), np.nan)
    given = None if pair.given is None else pair.given[:, windows]
    return metric.score(
        Comparison(pair.truth.part(windows), pair.point[:, windows], given, pair.levels)
    )
