"""The metrics that score each series. A score is undefined, NaN, only because of the truth."""

import math
from collections.abc import Callable

import numpy as np

from harness.scoring.comparison import Comparison, Values, mean_where, ratio

# The first few formulas serve two protocols, which average over different things.
Mean = Callable[[Values], Values]
_IDLE_SHARE, _CONSTANT_SHARE, _LEAST_IDLE_STEPS = 1e-2, 1e-4, 8


def mae(pair: Comparison, mean: Mean) -> Values:
    return mean(pair.absolute_error)


def mse(pair: Comparison, mean: Mean) -> Values:
    return mean(pair.squared_error)


def rmse(pair: Comparison, mean: Mean) -> Values:
    return np.sqrt(mse(pair, mean))


def mape(pair: Comparison, mean: Mean) -> Values:
    return 100 * mean(ratio(pair.absolute_error, pair.truth.size))


def wape(pair: Comparison, mean: Mean) -> Values:
    return 100 * ratio(mean(pair.absolute_error), mean(pair.truth.size))


def smape(pair: Comparison, mean: Mean) -> Values:
    return _symmetric(pair, mean, 0.0, np.finfo(float).tiny)  # 0/0 is 0


def msmape(pair: Comparison, mean: Mean) -> Values:
    return _symmetric(pair, mean, 0.1, 0.6)


def _symmetric(pair: Comparison, mean: Mean, added: float, least: float) -> Values:
    sizes = np.maximum(pair.truth.size + np.abs(pair.point) + added, least)
    return 200 * mean(pair.absolute_error / sizes)


def mase(pair: Comparison) -> Values:
    return pair.truth.scaled_mean(pair.absolute_error)


def rmsse(pair: Comparison) -> Values:
    return pair.truth.scaled_mean(pair.squared_error, squared=True)


def r2(pair: Comparison) -> Values:
    return 1 - ratio(pair.truth.series_mean(pair.squared_error), pair.truth.variance)


def bias(pair: Comparison) -> Values:
    return pair.truth.series_mean(pair.error)


def scaled_quantile_loss(pair: Comparison) -> Values:
    return pair.truth.scaled_mean(pair.quantile_loss)


def weighted_quantile_loss(pair: Comparison) -> Values:
    return ratio(pair.truth.series_mean(pair.quantile_loss), pair.truth.mean_size)


def interval_coverage(pair: Comparison) -> Values:
    low, high, actual = pair.quantiles[:, :, 0], pair.quantiles[:, :, -1], pair.truth.actual
    return pair.truth.series_mean((low <= actual) & (actual <= high))


def crossings(pair: Comparison) -> Values:
    given = pair.point[:, :, None] if pair.given is None else pair.given
    crossed = np.logical_or.reduce(given[:, :, 1:] < given[:, :, :-1], axis=2)
    return np.where(pair.truth.counts.any(axis=1), pair.truth.window_sum(crossed).sum(1), np.nan)


def peak_error(pair: Comparison) -> Values:
    truth, kept = pair.truth, pair.truth.counts > 0
    errors = np.abs(truth.window_max(pair.point) - truth.peaks)
    return ratio(mean_where(errors, kept), mean_where(np.abs(truth.peaks), kept))


def p95_error(pair: Comparison) -> Values:
    truth = pair.truth
    return ratio(np.abs(truth.percentile(pair.point, 95) - truth.p95), np.abs(truth.p95))


def _quantile(pair: Comparison, level: float) -> Values:
    """The forecast at a level: between the two nearest that were given, or the outermost one."""
    if pair.given is None:
        return pair.point
    place = float(np.interp(level, pair.levels, range(len(pair.levels))))
    below, above = pair.given[:, :, math.floor(place)], pair.given[:, :, math.ceil(place)]
    return below + (place % 1) * (above - below)


def provisioning_cost(pair: Comparison, cost_ratio: float) -> Values:
    error = _quantile(pair, cost_ratio / (1 + cost_ratio)) - pair.truth.actual
    costs = np.maximum(error, -cost_ratio * error)
    return ratio(pair.truth.series_mean(costs), pair.truth.mean_size)


def headroom(pair: Comparison) -> Values:
    return np.maximum(pair.truth.percentile(-pair.error, 99), 0)


def relative_headroom(pair: Comparison) -> Values:
    return ratio(headroom(pair), pair.truth.mean_size)


def is_idle(pair: Comparison) -> Values:
    """Whether the middle 98% of the test part is narrow: against the series' earlier seasonal
    differences, or against its level."""
    truth = pair.truth
    spread = truth.percentile(truth.actual, 99) + truth.percentile(-truth.actual, 99)
    usual = np.nan_to_num(np.fmax.reduce(truth.scales[0], axis=1))
    enough = truth.counts.sum(axis=1) >= _LEAST_IDLE_STEPS
    narrow = np.maximum(_IDLE_SHARE * usual, _CONSTANT_SHARE * truth.mean_size)
    return (enough & (spread <= narrow)).astype(float)
