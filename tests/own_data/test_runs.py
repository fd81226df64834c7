"""Runs on the user's own data."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import harness
from harness import HarnessError
from harness.execution.requests import Requests
from netts_protocol.messages import Capabilities
from own_data.samples import long, task, wide, write

QUICK = {"runtime": "process", "floors": False}


def test_one_command_says_what_it_understood_and_groups_every_series(command):
    frame = wide()
    frame["1"] = np.random.default_rng(0).normal(0, 1, 400).cumsum()
    data = write(long(frame).to_csv(index=False))
    result = command("run", "--data", data, "--model", "naive", "--runtime=process", "--no-floors")
    for words in ("series in 'link'", "1h (--step)", "24 steps (--season)", "not clipped"):
        assert words in result.stderr
    groups = harness.scores().set_index("series")["behaviours"].to_dict()
    assert groups == {"01": "seasonal", "Prague, core": "seasonal", "1": "other"}


def test_a_gap_is_filled_from_the_past_and_never_scored():
    frame = wide(names=["a"])
    frame.iloc[[320, 327, 330]] = np.nan
    score = harness.run("seasonal-naive", data=frame, **QUICK).scores()["mae"][0]
    assert score == pytest.approx((frame - frame.ffill().shift(24))["a"][328:].abs().mean())


def test_a_series_too_short_is_named_or_left_out():
    frame = wide()
    frame.iloc[:350, 0] = frame.iloc[50:, 1] = np.nan
    with pytest.raises(HarnessError, match=r"'01' is too short.*and 1 more.*--partial"):
        task(frame)
    rest = task(frame, partial=True)
    assert (rest.panel.names, rest.definition.partial) == (["Prague, core"], True)
    with pytest.raises(HarnessError, match=r"too short. It has 40 steps.*--season"):
        task(wide(40))


def test_requests_hold_nothing_that_is_not_known_at_their_origin():
    table = long(wide()).assign(flows=lambda t: t["mbps"] * 2, plan=lambda t: t["time"].dt.hour)
    takes = Capabilities(past_covariates=True, future_covariates=True)

    def requests(**changes):
        options = {"target": "mbps", "past_covariates": "flows", "future_covariates": "plan"}
        changed = table.copy()
        for column, step in changes.items():
            changed.loc[changed["time"] >= wide().index[step], column] = -1
        asking = Requests(task(changed, holidays="CZ", **options), takes)
        return asking.task.definition.for_model, asking.fit(), asking.forecast(np.arange(3), 328, 0)

    assert requests(mbps=328, flows=328, plan=352) == requests()
    assert requests(flows=327) != requests()
    assert requests(plan=351) != requests()
    with pytest.raises(HarnessError, match="another role"):
        task(table, target="mbps", future_covariates="mbps")


def test_a_covariate_may_be_true_or_false():
    frame = wide().assign(busy=lambda t: t.index.hour > 8)
    panel = task(write(frame.to_csv()), past_covariates="busy").panel
    assert_array_equal(panel.past_covariates, [[frame["busy"]]] * 3)


def test_holidays_are_one_covariate_by_the_local_date():
    frame = wide(start="2024-04-25", zone="Europe/Prague").assign(plan=7.0)
    expected = frame.index.strftime("%m-%d").isin(["05-01", "05-08"])
    for holidays in ("cz", write("2024-05-01\n2024-05-08\n", "days.txt")):
        made = task(frame, holidays=holidays, future_covariates="plan")
        assert_array_equal(made.panel.future_covariates, [[frame["plan"], expected]] * 3)
        assert made.definition.country is None


def test_a_suite_is_its_file_whatever_the_file_holds():
    first = task(write(wide().to_csv(), "a/traffic.csv"))
    edited = task(write((wide() + 1).to_csv(), "a/traffic.csv"))
    other = task(write(wide().to_csv(), "b/traffic.csv"))
    assert first.definition.suite == edited.definition.suite != other.definition.suite
    assert first.digest != edited.digest


@pytest.mark.parametrize("option", [{"sample": 2}, {"working_hours": "local"}, {"benchmarks": "x"}])
def test_characteristics_refuse_the_options_of_behaviours(option):
    with pytest.raises(HarnessError, match="characteristics have no use for --"):
        harness.profile(data=wide(), characteristics=True, **option)


def test_a_suite_is_saved_only_in_a_folder_that_exists():
    with pytest.raises(HarnessError, match="there is no folder suites"):
        task(write(wide().to_csv()), save_suite="suites/links.toml")


def test_a_run_takes_a_sample_of_a_behaviour():
    assert len(task(wide(), group_by=None, benchmarks="seasonal", sample=2).panel.names) == 2
    with pytest.raises(HarnessError, match="No series is in drift"):
        task(wide(), group_by=None, benchmarks="drift")


def test_a_saved_suite_gives_the_same_task_from_any_folder(monkeypatch):
    data = write(wide().to_csv(), "data/traffic.csv")
    saved = task(data, series=["Prague, core"], horizon=12, save_suite="data/links.toml")
    assert 'data = "traffic.csv"' in Path("data/links.toml").read_text()
    monkeypatch.chdir("data")
    assert task(None, suite="links.toml").digest == saved.digest
    assert task(None, suite="links.toml", horizon=6).definition.windows.horizon == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suite": "demo", "data": None, "step": "1h"}, "demo suite has no use for --step"),
        ({"configs": "h_168_24"}, "no use for --config"),
        ({"gaps": "zeros"}, "Did you mean zero"),
        ({"horizon": 0}, "--horizon 0: give a whole number from 1"),
        ({"step": "5m"}, "--step 5m: give"),
        ({"time_zone": "Prague"}, "--time-zone Prague: give"),
        ({"holidays": "XX"}, "--holidays XX: give"),
        ({"target": "Prag"}, "has no 'Prag'. Choose from"),
        ({"name": "netts"}, "a built-in suite has it"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(HarnessError, match=message):
        task(**{"data": wide(), "group_by": None} | options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data = ", "Invalid value"),
        ("horizon = 3", "names no data"),
        ('data = "a"\nhorizn = 3', "Did you mean horizon"),
        ('data = "a"\nhorizon = "3"', "give a whole number"),
    ],
)
def test_a_bad_saved_suite(text, message):
    with pytest.raises(HarnessError, match=f"links.toml: .*{message}"):
        task(None, suite=write(text, "links.toml"))


@pytest.mark.parametrize("own_data", [True, False])
def test_numpy_scalars_are_options_like_any_other(own_data):
    options = {"data": wide()} if own_data else {"data": None, "group_by": None}
    made = task(horizon=np.int64(12), expanding=np.False_, **options)
    assert made.digest == task(horizon=12, **options).digest


def test_a_misspelt_keyword_is_answered_with_the_nearest():
    with pytest.raises(TypeError, match=r"'horizn'. Did you mean 'horizon'"):
        task(wide(), horizn=3)


def test_a_run_ranks_on_its_own_horizons_whatever_else_the_folder_holds():
    data = write(wide().to_csv())
    harness.run("mean", data=data, horizon=12)
    run = harness.run("naive", data=data, horizon=[6, 24])
    assert run.rank().dropna(subset="rank")["model"].tolist() == ["naive"]
    assert [config.rpartition("_")[2] for config in run.scores()["config"].unique()] == ["24", "6"]
    assert set(harness.scores(suite="traffic.csv")["model"]) == {"mean", "naive"}


def test_one_group_can_be_run_again_on_other_windows():
    frame = wide(1200, names=["day", "noise"])
    frame["noise"] = np.random.default_rng(1).uniform(1, 9, len(frame))
    data = write(frame.to_csv())
    harness.run("naive", data=data, windows=2)
    run = harness.run("mean", data=data, benchmarks="seasonal", windows=5)
    assert run.rank().dropna(subset="rank")["model"].tolist() == ["mean"]
    assert harness.write_report()["bytes"][0] > 0
