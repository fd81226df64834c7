"""Intervals from resampling series."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.scoring.comparison import Values
from harness.scoring.contest import MIN_SERIES, Contest

DRAWS = 2000
_LEAST_EFFECTIVE_COUNT = 4
_BLOCK_VALUES = 1 << 21


def has_intervals(contest: Contest) -> bool:
    return len(set(contest.series)) >= MIN_SERIES


def resampled_means(contest: Contest, values: Values) -> Values:
    """(draw, column): `contest.mean(values)` on each resample, always the same ones, or NaN.

    A drawn series brings all its configs and benchmarks along, and moves the mean by its distance
    from its group's. A series of a small group is drawn from the whole table instead,
    with each series as likely as it is heavy, so that a few heavy ones widen the interval.
    """
    if not has_intervals(contest):
        return np.full((DRAWS, values.shape[1]), np.nan)
    series, names = pd.factorize(contest.series, sort=True)
    group = pd.MultiIndex.from_arrays([contest.config, contest.benchmark]).factorize()[0]
    count, sizes = len(names), np.bincount(group)[group]
    borrows = np.bincount(series, sizes < MIN_SERIES) > 0
    random, draws = np.random.default_rng(0), np.tile(contest.mean(values), (DRAWS, 1))
    if not borrows.all():
        weights = contest.weights * _widening(np.maximum(sizes, MIN_SERIES)) * ~borrows[series]
        pulls = _sums(series, weights[:, None] * (values - _means(group, values)[group]))
        draws += np.vstack([(times - 1) @ pulls for times in _drawn(random, count, np.ones(count))])
    if borrows.any():
        totals = _sums(series, contest.weights[:, None])[:, 0]
        pool = _means(series, values)
        effective_count = max(1 / np.square(totals).sum(), _LEAST_EFFECTIVE_COUNT)
        pool = _widening(np.array(effective_count)) * (pool - totals @ pool)
        pool = np.vstack([pool, -pool])  # a few ranks alone give too coarse a tail
        drawn = _drawn(random, len(pool), totals[borrows], np.tile(totals / 2, 2))
        draws += np.vstack([shares @ pool for shares in drawn])
    return draws.clip(values.min(axis=0), values.max(axis=0))


def _widening(size: NDArray[np.int64]) -> Values:
    """Resamples of few series vary too little. This gives them the spread of Student's t."""
    return np.sqrt(size / (size - 3))


def _sums(labels: NDArray[np.int64], values: Values) -> Values:
    sums = np.zeros((labels.max() + 1, values.shape[1]))
    np.add.at(sums, labels, values)
    return sums


def _means(labels: NDArray[np.int64], values: Values) -> Values:
    return _sums(labels, values) / np.bincount(labels)[:, None]


def _drawn(
    random: np.random.Generator, count: int, weights: Values, chances: Values | None = None
) -> Iterator[Values]:
    """(draw, series), in blocks: each weight goes to one of `count` series, drawn at random."""
    block = max(1, _BLOCK_VALUES // count)
    for draws in (min(block, DRAWS - start) for start in range(0, DRAWS, block)):
        drawn = random.choice(count, (draws, len(weights)), p=chances)
        drawn += count * np.arange(draws)[:, None]
        totals = np.bincount(drawn.ravel(), np.tile(weights, draws), draws * count)
        yield np.asarray(totals, float).reshape(draws, count)


def interval(draws: Values) -> tuple[Values, Values]:
    """The middle 95% of each column."""
    ordered, tail = np.sort(draws, axis=0), len(draws) // 40
    return ordered[tail], ordered[-1 - tail]
