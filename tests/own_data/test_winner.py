"""Who wins on a user's own data."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from harness.suites import own_behaviours
from netts_protocol import Forecast
from scoring.made_up import Entry, add_run, make_task
from support import HARNESS

QUICK = {"runtime": "process", "progress": False}


def links(steps=900):
    """Eighteen links with a daily cycle, and two of noise, on which the mean is best."""
    random, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=steps, freq="h")
    day = 40 * np.sin(2 * np.pi * np.arange(steps) / 24)
    columns = {f"link{n}": 100 + day + random.normal(0, 2, steps) for n in range(18)}
    columns |= {f"odd{n}": 100 + random.normal(0, 20, steps) for n in range(2)}
    return pd.DataFrame(columns, times)


def own_task(values=None, count=8):
    return make_task(values, {"all": [f"s{n}" for n in range(count)]}, suite="links")


def sentences():
    harness.write_report(metric="mae", out="page.html")
    data = re.search('type="application/json">(.*?)</script>', Path("page.html").read_text("utf-8"))
    return " ".join(json.loads(data[1])["metrics"][0]["sentences"])


def test_every_series_weighs_the_same_and_behaviours_only_add_columns():
    labelled = harness.run("seasonal-naive,mean", data=links(), **QUICK).rank()
    assert labelled["avg_rank"].tolist()[:2] == pytest.approx([1.1, 1.9])
    sizes = labelled.attrs["group_sizes"]
    assert sizes["seasonal"] == 18 and sum(sizes.values()) == 20
    assert "seasonal-naive on seasonal (18)." in sentences() and "mean on" not in sentences()
    assert harness.rank(benchmarks="seasonal")["avg_rank"].tolist()[:2] == [1, 2]
    plain = harness.run("seasonal-naive,mean", data=links(), group_by="none", **QUICK)
    assert plain.cells["reused"].all()
    assert plain.rank().drop(columns="all").equals(labelled.drop(columns=list(sizes)))


def test_large_data_is_labelled_on_request_and_no_cache_changes_that(monkeypatch):
    monkeypatch.setattr(own_behaviours, "MOST_VALUES_UNASKED", 100)
    harness.profile(data=links())
    assert "behaviours" not in harness.run("naive", data=links(), **QUICK).scores()
    again = harness.run("naive", data=links(), group_by="behaviour", **QUICK)
    assert again.cells["reused"].all() and again.scores()["behaviours"][0] == "seasonal"


def test_the_table_is_the_same_on_one_core_and_all_with_and_without_a_cached_profile():
    links().to_csv("links.csv")
    cores, tables = os.sched_getaffinity(0), []
    for out, (allowed, cache) in enumerate([({min(cores)}, "a"), (cores, "a"), (cores, "b")]):
        result = subprocess.run(
            [
                HARNESS,
                "run",
                "--data=links.csv",
                "--model=mean,naive",
                f"--out={out}",
                "--format=csv",
            ],
            env=os.environ | {"NETTS_CACHE": cache},
            preexec_fn=lambda allowed=allowed: os.sched_setaffinity(0, allowed),
            capture_output=True,
            check=True,
        )
        tables.append(result.stdout)
    assert b",seasonal," in tables[0] and tables[0] == tables[1] == tables[2]


def test_a_series_weighs_the_same_however_many_configs_it_is_in():
    add_run(own_task(), Entry("x", [3] + [1] * 7), Entry("y", 2))
    one = make_task(own_task().panel.values[:1], {"all": ["s0"]}, "d", suite="links")
    add_run(one, Entry("x", 3), Entry("y", 2))
    assert harness.rank()["avg_rank"][0] == pytest.approx(9 / 8)


def test_idle_series_are_named_and_ranked_and_do_not_decide_the_skill():
    values = own_task(count=10).panel.values.copy()
    values[0, 25:] *= 1e-3  # idle against its past
    values[1] += 1e7  # near-constant against its level
    floor = Entry("seasonal-naive", [1e-6, 1e-3] + [2] * 8, reference=True)
    add_run(own_task(values, 10), Entry("x", 1), Entry("y", [0, 0] + [3] * 8), floor)
    board = harness.rank()
    assert board["skill"].tolist() == pytest.approx([0.5, -0.5, 0])
    assert board["avg_rank"][0] == pytest.approx(1.2)
    assert any(note.endswith("left out of the skill: s0, s1.") for note in board.attrs["notes"])
    assert harness.scores(models="x")["idle"].tolist() == [True] * 2 + [False] * 8
    assert harness.rank(view="pairs")["skill"][0] == pytest.approx(2 / 3)


def test_typical_is_the_median_with_the_count_of_wins():
    floor = Entry("seasonal-naive", 10, reference=True)
    add_run(own_task(), Entry("x", [8] * 6 + [1000] * 2), Entry("y", 2000), floor)
    assert "is 20% below that of seasonal naive, which it beats on 6 of 8 series" in sentences()


def test_no_sentence_names_a_winner_of_fewer_than_eight_series():
    add_run(own_task(count=7), Entry("first", 2), Entry("y", 3), Entry("zero", reference=True))
    assert "first" not in sentences()
    assert not any("beats" in note for note in harness.rank().attrs["notes"])


def test_a_lead_on_a_series_is_sure_only_if_it_holds_over_the_windows():
    class Guess:
        def __init__(self, seed, bias):
            self.random, self.bias = np.random.default_rng(seed), bias

        def predict(self, batch):
            shape = len(batch.values), batch.horizon
            return Forecast(100 + self.bias + self.random.normal(0, 5, shape))

    noise = np.random.default_rng(9).normal(100, 5, (1000, 200))
    frame = pd.DataFrame(noise, pd.date_range("2024-01-01", periods=1000, freq="h")).add_prefix("s")

    def share_sure(bias):
        entries = {"a": Guess(1, 0), "b": Guess(2, bias)}
        run = harness.run(forecasters=entries, data=frame, floors=False, group_by="none", **QUICK)
        return run.rank(view="series")["lead_is_sure"].mean()

    assert share_sure(0) < 0.1 and share_sure(10) > 0.95


def test_a_frame_that_takes_the_place_of_another_says_so(capsys):
    said = []
    for frame, name in ((links(), None), (links(), None), (links() + 1, None), (links(), "own")):
        run = harness.run("naive", data=frame, name=name, runtime="process", floors=False)
        in_notes = any("whose results these replace" in n for n in run.rank().attrs["notes"])
        said.append((in_notes, "whose results these replace" in capsys.readouterr().err))
    assert said == [(False, False), (False, False), (True, True), (False, False)]


def test_other_windows_on_the_same_data_replace_nothing_and_other_data_on_a_sample_does(capsys):
    frame = links()
    frame.iloc[-2:, 0] = np.nan
    for options in ({"sample": 2}, {"strategy": "fixed"}):
        harness.run("naive", data=frame, runtime="process", floors=False, **options)
    assert "these replace" not in capsys.readouterr().err
    harness.run("naive", data=2 * frame, sample=2, runtime="process", floors=False)
    assert "4 series have other data" in capsys.readouterr().err


def test_a_new_link_is_not_fitted_on_the_time_in_which_the_others_are_tested():
    fitted, origins = [], []

    class Witness:
        def fit(self, histories):
            fitted.extend(history.batch.times.max() for history in histories)

        def predict(self, batch):
            origins.append(batch.future_times.min())
            return np.zeros((len(batch.values), batch.horizon))

    frame = links()
    frame.iloc[:780, 0] = np.nan
    run = harness.run(forecasters={"witness": Witness()}, data=frame, floors=False, **QUICK)
    assert len(run.scores(models="witness")) == 20
    assert max(fitted) < min(origins)
