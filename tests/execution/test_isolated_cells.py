"""Code that is not ours can read its answers outside a container, so those cells are kept apart."""

import numpy as np
import pytest

import harness
from harness.cli.main import main
from netts_protocol import Forecast


def test_outside_code_that_ran_as_a_process_is_marked_everywhere(test_families):
    harness.run("unruly,naive", runtime="process")
    notes = harness.rank().set_index("model")["note"]
    assert [model for model, note in notes.items() if "not isolated" in note] == ["unruly"]
    assert set(harness.scores().query("not_isolated")["model"]) == {"unruly"}
    for table in (harness.rank(view="series"), harness.export_forecasts(out="all.csv")):
        assert "Not isolated, and so able to read their answers: unruly." in table.attrs["notes"]
    reruns = harness.verify(rerun=2, runtime="process").query("check == 'rerun'")
    assert dict(reruns[["entry", "result"]].to_numpy()) == {"unruly": "warn", "naive": "pass"}


@pytest.mark.engine
@pytest.mark.parametrize("request_", [{"runtime": "docker"}, {"images": "netts/unruly"}])
def test_only_a_containers_cell_answers_a_request_for_a_container(
    test_families, tmp_path, request_
):
    (tmp_path / "answers").touch()
    params = {"fault": "read", "target": str(tmp_path / "answers")}
    assert harness.run("unruly", params=params, runtime="process", floors=False).ok
    assert harness.verify(rerun=1)["result"].tolist() == ["pass", "fail"]
    models = () if "images" in request_ else "unruly"
    sealed = harness.run(models, params=params, floors=False, **request_)
    assert not sealed.ok and not sealed.cells["reused"].any()
    assert sealed.rank()["note"].item() == "unranked: failed everywhere"


@pytest.mark.engine
def test_a_containers_cell_answers_a_request_for_a_process(test_families):
    harness.run("unruly", runtime="docker", floors=False)
    again = harness.run("unruly", runtime="process", floors=False)
    assert again.cells["reused"].all() and again.rank()["note"].item() == ""


def test_an_entry_that_fails_every_window_has_failed():
    class Hopeless:
        def predict(self, batch):
            count = len(batch.values)
            return Forecast(np.zeros((count, batch.horizon)), status=["failed"] * count)

    run = harness.run(forecasters={"hopeless": Hopeless()}, floors=False)
    assert not run.ok and "every window" in run.cells["message"].item()
    assert harness.verify()["result"].tolist() == ["skip", "fail"]


@pytest.mark.parametrize("model", ["unruly", "sharded"])
def test_the_command_then_exits_1_each_time(test_families, model, capsys):
    for _ in range(2):
        assert main(["run", "--model", model, "--param=fault=hopeless", "--no-floors"]) == 1
    assert "done already" not in capsys.readouterr().err
    assert "pass" not in set(harness.verify()["result"])
