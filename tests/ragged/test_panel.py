"""A ragged panel behaves as the same series padded with NaN."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from harness.data.panel import LAYERS, Panel

TIMES = np.datetime64("2024-01-01", "us") + np.arange(40) * np.timedelta64(1, "h")


def ragged_and_padded(seed, count=7):
    random = np.random.default_rng(seed)
    lengths = random.integers(5, 30, count)
    starts = random.integers(0, len(TIMES) - lengths + 1)
    steps = np.arange(len(TIMES))
    inside = (steps >= starts[:, None]) & (steps < (starts + lengths)[:, None])
    layers = np.where(inside, random.normal(size=(4, *inside.shape)), np.nan)
    layers[:, random.random(inside.shape) < 0.1] = np.nan
    names, flat = [f"s{n}" for n in range(count)], layers[:, inside]
    ragged = Panel.ragged(names, flat[0], TIMES, starts, lengths, flat[1:3], flat[3:])
    padded = Panel(names, layers[0], TIMES, layers[1:3].swapaxes(0, 1), layers[3:].swapaxes(0, 1))
    marks = random.random(len(TIMES))
    return ragged.with_clock_covariate(marks), padded.with_clock_covariate(marks)


@pytest.mark.parametrize("seed", range(5))
def test_cuts_and_digests_do_not_depend_on_the_layout(seed):
    ragged, padded = ragged_and_padded(seed)
    rows = np.array([5, 0, 3])
    for layer in LAYERS:
        for start, stop in ((0, 40), (17, 19), (3, 25), (39, 40)):
            assert_array_equal(*(p.cut(rows, start, stop, layer) for p in (ragged, padded)))
    assert_array_equal(ragged.extents, padded.extents)
    assert ragged.digest == padded.digest
    assert ragged.part(rows).until(33).digest == padded.part(rows).until(33).digest


@pytest.mark.parametrize("seed", range(5))
def test_lining_up_the_ends_moves_the_steps_and_keeps_the_series(seed):
    for panel in ragged_and_padded(seed):
        aligned = panel.aligned_at_ends()
        last = [series[series == series][-1] for series in map(panel.series, range(7))]
        assert_array_equal(aligned.cut(slice(None), aligned.steps - 1, aligned.steps)[:, 0], last)
        assert aligned.by_ends
        assert aligned.series_digests == panel.series_digests
        assert aligned.digest != panel.digest


def test_series_that_fill_the_clock_make_a_plain_panel():
    flat = np.arange(80.0)
    panel = Panel.ragged(["a", "b"], flat, TIMES, [0, 0], [40, 40], -flat[None])
    assert panel.spans is None
    assert_array_equal(panel.past_covariates[:, 0], -panel.values)


def test_series_with_no_common_clock_keep_their_times_and_end_together():
    values = [np.arange(3.0), np.array([7, np.nan]), np.arange(3.0)]
    panel = Panel.from_series(["a", "b", "c"], values, [TIMES[:3], TIMES[9:30:20], TIMES[:3]])
    assert_array_equal(panel.cut(slice(0, 2), 0, 3), [[0, 1, 2], [np.nan, 7, np.nan]])
    assert_array_equal(panel.series_times(1), TIMES[[9, 29]])
    assert len(panel.times) == 5
    alone = Panel.from_series(["b"], values[1:2], [TIMES[9:30:20]])
    assert alone.series_digests["b"] == panel.series_digests["b"]


def test_a_ragged_panel_has_the_digest_that_the_first_release_gave_it_padded():
    panel = Panel.ragged(["a", "b"], np.array([1.0, 2, 3, 8, 9]), TIMES[:4], [0, 2], [3, 2])
    assert panel.digest == "41e970f97d0cbc42b9927309dede47df"
