"""`harness.run` as a notebook uses it: with objects, again and again, in one folder."""

import copy
import json

import numpy as np
import pytest

import harness
from netts_protocol import Forecast
from own_data import samples
from support import first_cell


class Scaled:
    def __init__(self, factor=1):
        self.factor = factor

    def predict(self, batch):
        return self.factor * batch.values[:, -batch.horizon :]


class Tunable(Scaled):
    def __init__(self, setup):
        self.factor = setup.params["factor"]


class Broken:
    def predict(self, batch):
        raise ValueError("diverged")


def run(forecaster, **options):
    return harness.run(forecasters={"m": forecaster}, floors=False, **options)


def test_a_run_keeps_its_own_numbers():
    first = run(Scaled())
    before = first.scores()
    later = run(Scaled(5))
    assert first.scores().equals(before) and harness.scores(first).equals(before)
    assert harness.scores().equals(later.scores()) and not later.scores().equals(before)


def test_a_run_ranks_all_entries_on_its_own_series():
    options = {"data": samples.wide(1500, names=list("pqr")), "name": "links", "group_by": "none"}
    harness.run("naive", floors=False, **options)
    board = run(Scaled(), series="p,q", **options).rank()
    assert board["rank"].count() == 2 and board["series"].eq(2).all()


def test_parameters_reach_a_class_and_are_refused_for_an_instance():
    tuned = run(Tunable, params={"m.factor": np.int64(5)}).scores()
    assert set(tuned["model"]) == {"m (not isolated)[factor=5]"}
    assert tuned["mae"].equals(run(Scaled(5), out="other").scores()["mae"])
    for options in ({"params": {"factor": 5}}, {"search": {"factor": [1, 5]}}):
        with pytest.raises(harness.HarnessError, match="pass a class"):
            run(Scaled(), **options)


class Late(Scaled):
    """Reads its parameters only when it forecasts, in the way that the test sets."""

    def __init__(self, setup):
        self.setup = setup

    def predict(self, batch):
        self.factor = type(self).reader(self.setup.params)
        return super().predict(batch)


READERS = {
    "index": lambda params: params["factor"],
    "get": lambda params: params.get("factor", 1),
    "pop": lambda params: params.pop("factor", 5),
    "stars": lambda params: Scaled(**params).factor,
    "dict": lambda params: dict(params)["factor"],
    "merged": lambda params: ({"factor": 1} | params)["factor"],
    "extended": lambda params: (params | {"other": 1})["factor"],
    "copy": lambda params: params.copy()["factor"],
    "deep copy": lambda params: copy.deepcopy(params)["factor"],
    "items": lambda params: next(value for _, value in params.items()),
    "json": lambda params: json.loads(json.dumps(params))["factor"],
}


@pytest.mark.parametrize("way", READERS)
def test_a_parameter_may_be_read_late_and_in_any_way(way, monkeypatch):
    monkeypatch.setattr(Late, "reader", READERS[way], raising=False)
    assert run(Late, params={"factor": 5}).ok


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"params": {"factor": 2, "colour": 3}}, r"'colour' \(it read: factor\)\. Drop"),
        ({"params": {"factr": 2}}, "'factr'.*Did you mean factor"),
        ({"params": {"factor": 2}, "search": {"colour": [1, 2]}}, "'colour'"),
        ({"params": {"factor": 2, "lookback": 3}}, "'lookback'"),
    ],
)
def test_a_parameter_that_is_never_read_is_an_error_and_leaves_no_row(options, message):
    before = run(Tunable, params={"factor": 1}).rank()
    with pytest.raises(harness.HarnessError, match=f"never read the parameter {message}"):
        run(Tunable, **options)
    assert harness.rank().equals(before)
    assert "fail" not in set(harness.verify()["result"])


def test_the_sdk_reads_a_lookback_where_the_task_leaves_it_open():
    options = {"data": samples.wide(1500, names=["p"]), "expanding": True, "group_by": "none"}
    assert run(Tunable, params={"factor": 1, "lookback": 300}, **options).ok


def test_an_object_that_raises_has_the_traceback_in_its_log():
    assert "ValueError: diverged" in (first_cell(run(Broken)) / "entry.log").read_text()


def test_a_search_goes_by_its_own_trials(test_families, capsys):
    for benchmark, scales in (("drift", [1.0, 2.0]), ("seasonal", np.array([50, 0.9]))):
        harness.run("unruly", benchmarks=benchmark, search={"scale": scales}, floors=False)
    assert "by MASE on the validation part, unruly[scale=0.9]." in capsys.readouterr().err


def test_a_search_goes_by_the_series_that_any_setting_answers(capsys):
    class Picky(Tunable):
        def predict(self, batch):
            status = ["ok" if series else "failed" for series in batch.series]
            return Forecast(super().predict(batch), status=status)

    run(Picky, search={"factor": [50, 1]})
    assert "part, m (not isolated)[factor=1]." in capsys.readouterr().err


def test_a_search_with_no_score_says_so():
    class Failing(Broken, Tunable):
        pass

    notes = run(Failing, search={"factor": [1, 2]}).rank().attrs["notes"]
    assert any("No trial had a score" in note for note in notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": Scaled()}, "goes in forecasters="),
        ({"forecasters": [Scaled()]}, "give a dict"),
        ({"models": "naive", "params": ["k=1"]}, "give a dict"),
        ({"models": "naive", "seeds": [0, 1]}, "one whole number"),
        ({"models": "naive", "timeout": "long"}, "one number"),
        ({"models": "naive", "out": None}, "is no path"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(options, message):
    with pytest.raises(harness.HarnessError, match=message):
        harness.run(**options)
