"""How often a lead is said to hold, by simulation."""

import numpy as np
import pytest

from harness.report.summary import sentences
from harness.scoring.contest import Contest
from harness.scoring.leaderboard import leaderboard
from harness.scoring.lines import Line
from harness.scoring.metrics import built_in
from harness.suites.rules import Rules

LINES = [Line(name) for name in "xy"]


def share_of_claims(sizes, lead=0.0, copies=1, repeats=300):
    """Of tables with benchmarks of these sizes, each series being in `copies` of them."""
    random, count = np.random.default_rng(0), sum(sizes)
    groups = np.repeat(np.arange(len(sizes) * copies), sizes * copies)
    units = np.full(len(groups), "c"), groups.astype(str), np.tile(np.arange(count), copies)
    ones, claims = np.ones(len(groups), int), 0
    for _ in range(repeats):
        loss = np.tile(random.random((count, 2)) + np.array([0, lead]), (copies, 1))
        contest = Contest(built_in()["mase"], Rules(), LINES, *units, ones, ones < 0, loss, loss)
        claims += "lead holds" in " ".join(sentences(contest, leaderboard(contest, {}), {}))
    return claims / repeats


@pytest.mark.parametrize(
    ("sizes", "copies"), [([3] * 5, 1), ([1, 1, 40], 1), ([8, 20], 1), ([60], 1), ([20], 3)]
)
def test_equal_models_are_told_apart_about_one_time_in_twenty(sizes, copies):
    assert share_of_claims(sizes, copies=copies) < 0.085  # 5%, and the simulation's own error


def test_two_series_that_carry_most_of_the_weight_widen_the_interval():
    groups = np.array(["many"] * 198 + ["odd", "stranger"])
    loss = np.where(groups[:, None] == "many", [1.0, 2.0], [2.0, 1.0])
    units, ones = (np.full(200, "c"), groups, np.arange(200)), np.ones(200, int)
    contest = Contest(built_in()["mase"], Rules(), LINES, *units, ones, ones < 0, loss, loss)
    first, second = leaderboard(contest, {}).itertuples()
    assert first.rank_low < 1.1 and first.rank_high > 1.6 and second.tied_with_first


def test_too_few_series_make_no_claim():
    assert share_of_claims([1, 1, 5], lead=1, repeats=1) == 0


@pytest.mark.parametrize("sizes", [[3] * 5, [60]])
def test_a_clear_lead_holds(sizes):
    assert share_of_claims(sizes, lead=0.6, repeats=50) > 0.85
