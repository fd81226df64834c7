"""Ranks are computed among the entries that the user chooses."""

from pathlib import Path

import pytest

import harness
from scoring.made_up import Entry, add_run, make_task, netts_task, write_netts_eval


@pytest.fixture
def ablations():
    floor = Entry("seasonal-naive", 8, reference=True)
    add_run(make_task(), Entry("x", 2), Entry("x[a=1,b=2]", 1), Entry("y", 4), floor)
    add_run(make_task(config="d"), Entry("x[a=1,b=2]", 1), floor)


@pytest.mark.parametrize("choice", [{"models": "x,y"}, {"without": "x[a=1,b=2]"}])
def test_an_entry_that_is_left_out_moves_no_rank(ablations, choice):
    board = harness.rank(**choice).set_index("model")
    assert board["avg_rank"].dropna().to_dict() == {"x": 1, "y": 2}
    assert board["skill"].tolist() == pytest.approx([0.75, 0.5, 0])
    assert not board["partial"].any()
    assert set(harness.scores(**choice)["model"]) == {"x", "y"}
    harness.write_report(out="page.html", **choice)
    assert "x[a=1" not in Path("page.html").read_text("utf-8")


def test_the_commands_take_the_choice(ablations, command):
    for name in ("rank", "scores"):
        text = command(name, "--format=csv", "--model=x,y", "--without=y").stdout
        assert "x," in text and "\ny," not in text and ",y," not in text
    assert command("report", "--model=x", "--without=x").returncode == 2
    assert "Did you mean seasonal-naive?" in command("rank", "--without=seasonal-nave").stderr


def test_a_trivial_forecast_that_is_not_chosen_stays_as_a_reference_line():
    add_run(make_task(), Entry("x", 2), Entry("seasonal-naive", 1), Entry("zero", reference=True))
    board = harness.rank(without="seasonal-naive,zero").set_index("model")
    assert board["standing"].to_dict() == {"x": "ranked", "seasonal-naive": "reference"}
    assert board.loc["x", "skill"] == pytest.approx(-1)
    assert harness.rank(models="x,zero")["model"].tolist()[:2] == ["zero", "x"]


def test_without_the_runs_the_imported_table_is_whole_again():
    for model, mase in (("gru", 1), ("ttm", 2)):
        write_netts_eval("published", model, dict.fromkeys((1367, 1368, 1605), mase))
    harness.import_results("published")
    whole = harness.rank()
    add_run(netts_task(), Entry("x", 1))
    assert harness.rank()["series"][0] == 2
    assert harness.rank(without="x").equals(whole)
