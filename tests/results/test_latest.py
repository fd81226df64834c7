"""Which results count when a folder holds several runs."""

from dataclasses import replace

import pytest

import harness
from harness.results.store import Store
from harness.suites.task import Task
from scoring.made_up import Entry, add_run, make_task

WHOLE = make_task(benchmarks={"a": list("pqrs")})


def task_of(names, config="c", change=0):
    """Some of the same four series."""
    values = WHOLE.panel.values[["pqrs".index(name) for name in names]] + change
    return make_task(values, {"a": list(names)}, config)


def errors(*columns):
    table = harness.scores(metrics="mae")
    return {" ".join(map(str, row[1:])): round(row[0]) for row in table[["mae", *columns]].values}


def left_out():
    return "\n".join(note for note in harness.scores().attrs["notes"] if "Left out" in note)


def test_slices_add_up_and_the_latest_has_the_series_that_they_share():
    for error, names in enumerate(("pq", "qr", "s"), 1):
        add_run(task_of(names), Entry("x", error))
    assert errors("series") == {"p": 1, "q": 2, "r": 2, "s": 3}
    assert not left_out() and not harness.rank()["partial"].any()
    assert len(harness.forecasts().groupby("series")) == 4
    with pytest.raises(harness.HarnessError, match="x ran a on c in slices"):
        harness.rank(metric="rse")


def test_an_entry_on_fewer_series_is_unranked_and_takes_none_from_the_others():
    add_run(WHOLE, Entry("all", 2))
    add_run(task_of("pq"), Entry("few", 1))
    assert harness.rank()["note"].tolist() == ["", "unranked: lacks part of a on c"]


def test_results_on_other_data_are_left_out_of_every_config():
    for config in "cd":
        add_run(task_of("pqrs", config), Entry("x", 1), Entry("old", 1))
    add_run(task_of("pqrs", change=1), Entry("x", 2))
    assert errors("model", "config") == {"x c": 2}
    assert "other data or windows: old on c, old on d, x on d." in left_out()
    assert set(harness.rank(configs="d")["model"]) == {"x", "old"}


def test_a_slice_on_other_windows_is_left_out_with_a_note():
    add_run(task_of("pq"), Entry("x", 1))
    later = task_of("rs")
    add_run(Task(replace(later.definition, season=2), later.panel), Entry("x", 2))
    assert errors("series") == {"r": 2, "s": 2} and "x on c" in left_out()


def test_a_series_that_is_gone_from_newer_data_leaves_no_note():
    add_run(WHOLE, Entry("x", 1))
    add_run(task_of("pqr", change=1), Entry("x", 2))
    assert errors("series") == dict.fromkeys("pqr", 2) and not left_out()


def test_a_row_never_mixes_two_versions():
    for config in "cd":
        add_run(task_of("pq", config), Entry("x", 1))
    add_run(task_of("pq", "d"), Entry("x", 2, revision="edited"))
    assert errors("config") == {"d": 2} and "another version: x on c." in left_out()
    add_run(task_of("pq", "c"), Entry("x", 3, revision="edited"))
    assert errors("config") == {"c": 3, "d": 2} and not left_out()


def test_seeds_wait_for_an_unfinished_one_until_a_run_no_longer_asks_for_it():
    add_run(WHOLE, Entry("x", 1), Entry("x", seed=1, status="unfinished"), Entry("y", 2))
    assert errors("model") == {"y": 2} and "not finished: x on c." in left_out()
    add_run(WHOLE, Entry("x", 1))
    assert errors("model") == {"x": 1, "y": 2} and not left_out()


@pytest.mark.parametrize(
    ("suite", "note"),
    [
        ("netts", "trained on cesnet: no"),
        ("cesnet-n_flows", "trained on cesnet: no"),
        ("tfb-univariate", "trained on tfb: yes"),
        ("demo", ""),
        ("tfb.csv@123456", ""),
    ],
)
def test_a_declaration_shows_only_on_its_own_data(tmp_path, suite, note):
    (cell,) = add_run(make_task(suite=suite), Entry("x", 1))
    recipe = {"submission": {"trained_on": {"cesnet": "no", "tfb": "yes"}}}
    Store(tmp_path / "results").add_run(suite, [replace(cell, recipe=recipe)])
    assert harness.rank()["note"].item() == note


def test_reference_lines_do_not_keep_a_config_whose_entries_are_outdated():
    floor = Entry("zero", 9, reference=True)
    add_run(task_of("pq", "old"), Entry("x", 1), floor)
    add_run(task_of("pq", "new"), Entry("x", 2, revision="upgraded"), floor)
    board = harness.rank()
    assert board["standing"].tolist() == ["ranked", "reference"] and not board["partial"].any()
