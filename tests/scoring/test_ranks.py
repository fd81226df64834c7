from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from netts_protocol import Forecast
from scoring.made_up import Entry, add_run, make_task

EIGHT = {"a": list("pqrstuvw")}


def board(*arguments, **options):
    return harness.rank(*arguments, **options).set_index("model")


def notes(**options):
    return "\n".join(harness.rank(**options).attrs["notes"])


def test_ranks_average_over_series_then_configs_then_benchmarks():
    add_run(make_task(), Entry("x", [1, 1, 1, 1, 2, 3, 3, 3]), Entry("y", 2))
    add_run(make_task(benchmarks={"a": ["s0"]}, config="d"), Entry("x", 3), Entry("y", 2))
    table = harness.rank()
    assert list(table.columns[:5]) == ["rank", "model", "avg_rank", "a", "b"]
    assert board().loc["x", ["rank", "a", "b", "avg_rank"]].tolist() == pytest.approx(
        [2, 1.55, 2, 1.775]
    )
    assert board(by="config").loc["x", ["c", "d"]].tolist() == pytest.approx([1.55, 2])
    assert board(configs="c", benchmarks="a").loc["x", "avg_rank"] == pytest.approx(1.1)


def test_skill_is_a_clipped_geometric_mean_against_seasonal_naive():
    errors = [1, 4, 0, 2, 2000]
    floor = Entry("seasonal-naive", [2, 2, 2, 8, 2], reference=True)
    add_run(make_task(benchmarks={"a": list("pqrst")}), Entry("x", errors), floor)
    assert board().loc["x", "skill"] == pytest.approx(1 - (0.5 * 2 * 0.01 * 0.25 * 100) ** 0.2)


def test_the_note_tells_how_often_an_entry_fell_back():
    class Shaky:
        def predict(self, batch):
            status = ["ok" if series % 5 else "fallback" for series in batch.series]
            return Forecast(batch.values[:, -batch.horizon :], status=status)

    notes = harness.run(forecasters={"shaky": Shaky()}).rank().set_index("model")["note"]
    assert notes["shaky (not isolated)"] == "fell back on 20% of its windows"
    assert notes["zero"] == "reference"


def test_a_tie_is_half_a_win():
    add_run(make_task(None, {"a": list("pqrstuvw")}), Entry("x", [1, 1, 2, 8] * 2), Entry("y", 2))
    pairs = board(view="pairs")
    assert pairs["win_rate"].to_dict() == {"x": 0.625, "y": 0.375}
    assert pairs["skill"].tolist() == pytest.approx([0, 0], abs=1e-9)
    assert (pairs["win_rate_low"] < pairs["win_rate"]).all()


@settings(max_examples=12)
@given(st.integers(0, 1 << 30), st.integers(1, 7), st.sampled_from(["mase", "r2", "sql", "rse"]))
def test_failing_on_the_hardest_series_never_helps(tmp_path_factory, seed, count, metric):
    random = np.random.default_rng(seed)
    errors = random.uniform(1, 9, (3, 8))
    rivals = [Entry("y", errors[1]), Entry("z", errors[2], fails=[0])]
    rivals.append(Entry("seasonal-naive", 5, reference=True))
    rows = []
    for fails in ([], errors[0].argsort()[-count:]):
        out = tmp_path_factory.mktemp("results")
        add_run(make_task(), Entry("x", errors[0], fails), *rivals, out=out)
        rows.append(
            board(out, metric=metric).fillna({"rank": 9, "avg_rank": 9, "skill": -99}).loc["x"]
        )
    answering, failing = rows
    assert failing["rank"] >= answering["rank"] and failing["avg_rank"] >= answering["avg_rank"]
    assert failing["skill"] < answering["skill"]
    assert failing["coverage"] < answering["coverage"] == 1
    assert np.isnan(failing["score"])


def test_a_failed_window_of_any_seed_ranks_the_series_last():
    seeds = Entry("x", 1), Entry("x", 1, fails=[0, 1], seed=1)
    add_run(make_task(), *seeds, Entry("y", 2), Entry("z", 1e300))
    assert board().loc["x", ["a", "b", "coverage"]].tolist() == pytest.approx([1.8, 1, 0.75])


def test_a_metric_that_gives_up_on_one_entry_ranks_it_last():
    def picky(actual, forecast):
        return np.nan if (forecast - actual).mean() > 5 else (forecast - actual).mean()

    add_run(make_task(), Entry("x", [9] * 5 + [1] * 3), Entry("y", 2))
    assert board(metric=picky).loc["x", ["a", "b"]].tolist() == pytest.approx([2, 1])


def test_a_crashed_cell_ranks_last_and_a_missing_one_is_listed_apart():
    names = "crashes", "skips", "absent", "whole"
    add_run(make_task(), *(Entry(name, error) for error, name in enumerate(names, 1)))
    later = Entry("crashes", status="failed"), Entry("skips", status="skipped"), Entry("whole", 9)
    add_run(make_task(config="d"), *later)
    table = board()
    assert table["avg_rank"].dropna().to_dict() == pytest.approx({"crashes": 1.5, "whole": 1.5})
    assert table["coverage"].to_dict() == {"crashes": 0.5, "whole": 1, "skips": 0.5, "absent": 0.5}
    assert set(table["note"][2:]) == {"unranked: lacks d"}
    assert board(configs="c")["rank"].to_dict() == {n: r for r, n in enumerate(names, 1)}


@pytest.mark.parametrize("status", ["failed", "skipped"])
@pytest.mark.parametrize("floors", [[], [Entry("zero", 1, reference=True)]])
def test_an_entry_with_no_answer_has_no_rank(status, floors):
    add_run(make_task(), Entry("x", status=status), *floors)
    assert board()["rank"].isna().all() and board().loc["x", "coverage"] == 0
    assert set(harness.scores()["status"]) == {status}


def test_an_undefined_score_is_left_out_for_all_and_counted():
    values = make_task().panel.values.copy()
    values[0] = 7
    values[1, 10:] = np.nan
    add_run(make_task(values), Entry("x", 1, fails=[0]), Entry("y", 2))
    table = board()
    assert table["avg_rank"].tolist() == pytest.approx([1, 2])
    assert table.loc["x", ["series", "undefined", "coverage"]].tolist() == [6, 2, 7 / 8]
    assert "MASE is undefined on 2 series" in notes()
    assert harness.scores().query("series == 's1'")["status"].eq("ok").all()


def test_a_metric_that_is_undefined_everywhere_ranks_nobody():
    add_run(make_task(np.ones((8, 48))), Entry("x", 1), Entry("y", 2))
    assert board()["rank"].isna().all() and board()["undefined"].eq(8).all()
    assert board(metric="mae")["rank"].tolist() == [1, 2]


def test_benchmarks_may_be_empty_or_named_like_a_column():
    benchmarks = {"rank": ["Gi0/1", "x,y"], "none": [], "score": ["3"]}
    add_run(make_task(benchmarks=benchmarks), Entry("x", 1), Entry("y", 2))
    table = harness.rank()
    assert list(table.columns[:6]) == [
        *("rank", "model", "avg_rank", "rank (group)", "score (group)", "rank_low")
    ]
    assert table["rank"].tolist() == [1, 2] and not table["partial"].any()


def test_a_metric_that_spans_channels_counts_each_dataset_once():
    add_run(make_task(), Entry("x", [1, 1, 1, 1, 9, 1, 1, 1]), Entry("y", 2))
    table = board(metric="tfb_mae")
    assert table.loc["x", ["a", "b", "series", "score"]].tolist() == pytest.approx([2, 1, 2, 1.8])
    assert table[["rank_low", "tied_with_first"]].isna().all(axis=None)


def test_seeds_are_averaged_before_ranking_and_their_spread_is_shown():
    seeds = (Entry("x", error, seed=seed) for seed, error in enumerate([1, 1, 7]))
    add_run(make_task(), *seeds, Entry("y", 2))
    assert board().loc["x", "avg_rank"] == pytest.approx(2)
    spread = board(view="seeds", metric="mae").loc["x"]
    expected = {"seeds": 3, "avg_rank_min": 1, "avg_rank_max": 2, "score": 3, "score_sd": 12**0.5}
    assert spread[list(expected)].to_dict() == pytest.approx(expected)


def test_equal_forecasts_tie_however_many_seeds_are_averaged():
    add_run(make_task(), *(Entry("x", 0.1, seed=seed) for seed in range(7)), Entry("y", 0.1))
    assert board().loc[:, ["rank", "a", "b"]].values.ravel().tolist() == pytest.approx(
        [1, 1.5, 1.5] * 2
    )


def test_a_series_that_all_fail_on_still_counts():
    add_run(make_task(), Entry("x", [1] * 4 + [9] * 4, fails=[4, 5, 6, 7]))
    assert np.isnan(board().loc["x", "score"]) and board().loc["x", "series"] == 8


def test_a_skipped_seed_leaves_the_entry_unranked():
    add_run(make_task(), Entry("x", 1), Entry("x", seed=1, status="skipped"), Entry("y", 2))
    assert board()["rank"].dropna().to_dict() == {"y": 1}


def test_reference_lines_are_shown_outside_the_ranks_and_the_scores():
    add_run(make_task(None, EIGHT), Entry("x", 2), Entry("zero", [1] * 5 + [3] * 3, reference=True))
    table = board()
    assert table["standing"].to_dict() == {"x": "ranked", "zero": "reference"}
    assert table.loc["x", "avg_rank"] == pytest.approx(1) and table["rank"].count() == 1
    assert set(harness.scores()["model"]) == set(harness.scores(models="all")["model"]) == {"x"}
    assert set(harness.scores(models="zero")["model"]) == {"zero"}
    assert "the trivial forecast zero beats every ranked model on a (c)." in notes()


def test_a_floor_must_also_beat_the_ranked_floors():
    floors = Entry("seasonal-naive", 1), Entry("median", 2, reference=True)
    add_run(make_task(None, EIGHT), Entry("naive", 3), *floors)
    assert "median beats" not in notes()
    assert "seasonal-naive beats every other ranked model" in notes()


def test_floors_that_tie_with_each_other_are_both_named():
    add_run(make_task(None, EIGHT), Entry("x", 3), Entry("zero", 1), Entry("median", 1))
    assert "zero beats" in notes() and "median beats" in notes()


def test_the_series_view_names_the_best_entry_of_each_series():
    floor = Entry("zero", [5, 1, 5, 5], reference=True)
    entries = Entry("x", [1, 3, 2, 1], fails=[3]), Entry("y", 2), floor
    add_run(make_task(benchmarks={"a": list("pqrs")}), *entries)
    table = harness.rank(view="series", metric="mae").set_index("series")
    assert table["best"].to_dict() == {"p": "x", "q": "zero", "r": "x = y", "s": "y"}
    assert table["runner_up"].tolist() == ["y", "y", "zero", "zero"]
    assert table["lead_is_sure"].tolist() == [True, True, False, True]
    assert table.loc["q", ["x", "y", "zero"]].tolist() == pytest.approx([3, 2, 1])
    assert harness.scores(models="y", series="p,q")["series"].tolist() == ["p", "q"]


def test_the_floor_warning_names_a_metric_and_checks_it():
    values = np.zeros((8, 48))
    values[:, ::9] = 100
    add_run(make_task(values, EIGHT), Entry("x", 20), Entry("zero", -100))
    assert "Read RMSSE (--metric rmsse) instead" in notes()
    assert "no trivial forecast wins there" in notes()
    assert "Floor warning" not in notes(metric="rmsse")


def test_a_named_floor_stays_ranked_when_later_runs_add_it_as_a_reference():
    zero = Entry("zero", 1)
    add_run(make_task(), zero)
    for config in "cd":
        add_run(make_task(config=config), Entry("x", 2), replace(zero, reference=True))
    assert board()["rank"].to_dict() == {"zero": 1, "x": 2}
