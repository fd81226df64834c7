"""Runs on series that end apart."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import harness
from harness import HarnessError
from harness.api.opening import open_results
from harness.data.panel import Panel
from harness.execution import requests
from harness.execution.plan import Cell
from harness.execution.requests import Requests
from harness.execution.search import validation_task
from harness.report.traces import explorer, read_traces
from harness.results.panels import read_panel, write_panel
from harness.results.store import Store
from harness.suites.blocks import asked_windows
from netts_protocol.contexts import decode_contexts
from netts_protocol.messages import Capabilities
from own_data.samples import task, wide
from ragged.frames import QUICK, by_series, ragged_frame
from ragged.test_panel import TIMES, ragged_and_padded
from support import first_cell


def naive_mase(series, horizon, windows, season=12):
    values, scores = series.to_numpy(), []
    for origin in range(len(values) - windows * horizon, len(values), horizon):
        scale = np.abs(values[season:origin] - values[: origin - season]).mean()
        scores.append(np.abs(values[origin : origin + horizon] - values[origin - 1]).mean() / scale)
    return np.mean(scores)


@pytest.mark.parametrize(
    ("options", "windows"), [({"strategy": "fixed", "expanding": True}, 1), ({"windows": 3}, 3)]
)
def test_each_series_is_scored_on_its_own_last_steps(options, windows, capsys):
    frame = ragged_frame(0)
    scores = harness.run("naive", data=frame, horizon=6, **options, **QUICK).scores()
    expected = {name: naive_mase(series, 6, windows) for name, series in by_series(frame).items()}
    assert scores.set_index("series")["mase"].to_dict() == pytest.approx(expected, rel=1e-12)
    assert "each series at its own end" in capsys.readouterr().err


def test_by_default_each_is_tested_on_its_own_fifth_and_exported_at_its_true_times():
    frame = ragged_frame(1, count=7, shortest=40)
    run = harness.run("naive", data=frame, horizon=4, **QUICK)
    scores, forecasts = run.scores().set_index("series"), harness.forecasts()
    most = round(frame.groupby("id").size().median() / 5 / 4)
    for name, series in by_series(frame).items():
        windows, rows = min(most, round(len(series) / 5 / 4)), forecasts.query("series == @name")
        assert scores["mase"][name] == pytest.approx(naive_mase(series, 4, windows))
        tested = series.tz_localize("UTC")[-4 * windows :]
        assert (list(rows["time"]), list(rows["actual"])) == (list(tested.index), list(tested))
        assert list(rows["origin"]) == list(tested.index[::4].repeat(4))
    assert forecasts.groupby("series").size().nunique() > 1


def test_a_series_that_ends_inside_the_horizon_is_not_scored_on_part_of_it_unasked(capsys):
    frame = wide(120, step="MS")
    frame.iloc[-16:, 0] = np.nan
    assert task(frame, horizon=18, windows=1).definition.config.endswith("_ends")
    assert not task(frame, horizon=18, windows=1, cut="time").panel.by_ends
    assert "scored on as few as 2 of 18 steps" in capsys.readouterr().err
    with pytest.raises(HarnessError, match="Drop --cut ends"):
        task(frame, cut="ends", multivariate=True)


def test_a_late_last_poll_does_not_move_a_series():
    frame = wide()
    frame.iloc[-2:, 0] = np.nan
    assert not task(frame).panel.by_ends
    assert task(frame, cut="ends").panel.by_ends
    assert task(wide(), cut="ends").digest == task(wide()).digest


def test_a_new_series_costs_the_others_no_windows():
    frame = wide(2000)
    frame.iloc[:1900, 0] = np.nan
    assert asked_windows(task(frame)).sum(axis=1).tolist() == [1, 17, 17]


def test_both_cuts_of_one_file_stand_in_one_table():
    frame = wide()
    frame.iloc[-2:, 0] = np.nan
    for cut in ("time", "ends"):
        harness.run("naive", data=frame, cut=cut, **QUICK)
    assert sorted(harness.scores()["config"].unique()) == ["1h_168_24", "1h_168_24_ends"]


@pytest.mark.parametrize("options", [{"windows": 3}, {}, {"context": 100}, {"expanding": True}])
@pytest.mark.parametrize("seed", range(3))
def test_no_request_depends_on_a_series_after_its_own_origin(seed, options):
    frame = ragged_frame(seed).assign(past=lambda rows: -rows["y"])
    options = {"horizon": 6, "target": "y", "past_covariates": "past", "cut": "ends"} | options
    left = frame.groupby("id").cumcount(ascending=False)
    plain = task(frame, **options)
    origins, asked = plain.definition.windows.origins, asked_windows(plain)
    takes = Capabilities(fit=True, past_covariates=True)

    def sent(changed_steps):
        changed = frame.copy()
        changed.loc[left < changed_steps, ["y", "past"]] *= 7
        asking = Requests(task(changed, **options), takes)
        rows = map(np.flatnonzero, asked.T)
        return asking.fit(), [asking.forecast(r, o, 0) for r, o in zip(rows, origins, strict=True)]

    fit, forecasts = sent(0)
    for window in range(len(origins)):
        _, others = sent(6 * (len(origins) - window))
        same = [one == other for one, other in zip(forecasts, others, strict=True)]
        assert same == [number <= window for number in range(len(origins))]
    tested = frame["id"].map(dict(zip(plain.panel.names, 6 * asked.sum(axis=1), strict=True)))
    assert sent(tested)[0] == fit != sent(tested + 1)[0]


def test_a_spy_sees_nothing_of_any_series_after_its_origin(test_families):
    base, frame = 73_031_680_000, ragged_frame(2)
    frame["y"] = base + 999 - frame.groupby("id").cumcount(ascending=False)
    options = {"params": {"base": base, "folders": []}, "horizon": 6, "windows": 3} | QUICK
    harness.run("spy", data=frame, **options)
    seen = harness.forecasts().query("step == 1").groupby("series")["forecast"].agg(tuple)
    assert set(seen) == {(981, 987, 993)}


@pytest.mark.parametrize("step", ["MS", "QS", "B", "SMS"])
@pytest.mark.parametrize("cut", ["time", "ends"])
def test_future_times_follow_the_calendar_past_the_end_of_the_data(step, cut):
    frame = ragged_frame(3, count=1 if cut == "time" else 4, step=step, shortest=100)
    made = task(frame, horizon=7, strategy="fixed", cut=cut)
    rows = np.arange(len(made.panel.names))
    request = Requests(made, Capabilities()).forecast(rows, made.panel.steps - 2, 0)
    last_times = frame.groupby("id")["time"].max()
    for batch in decode_contexts(request.payload):
        for row, times in zip(batch.series, batch.future_times, strict=True):
            assert_array_equal(times[1:], pd.date_range(last_times.iloc[row], periods=6, freq=step))


def test_a_search_validates_on_what_precedes_each_series_own_test_part():
    frame = ragged_frame(4, shortest=80)
    whole = task(frame, horizon=4)
    moved, tested = validation_task(whole), 4 * asked_windows(whole).sum(axis=1)
    for row, series in enumerate(by_series(frame).values()):
        last = moved.panel.cut(slice(row, row + 1), moved.panel.steps - 1, moved.panel.steps)
        assert last.item() == moved.panel.series(row)[-1] == series.iloc[-tested[row] - 1]
    run = harness.run("mean", data=frame, horizon=4, search={"lookback": [2, 30]}, **QUICK)
    assert set(run.scores()["status"]) == {"ok"}


def test_requests_in_shares_give_the_same_forecasts(monkeypatch):
    options = {"data": ragged_frame(5), "horizon": 6} | QUICK
    whole = harness.run("mean", out="whole", **options).scores()
    monkeypatch.setattr(requests, "_SHARE_VALUES", 150)
    made = task(options["data"], horizon=6)
    rows, origin = np.arange(6), made.definition.windows.origins[-1]
    assert len(Requests(made, Capabilities(), separable=True).shares(rows, origin)) > 2
    assert len(Requests(made, Capabilities()).shares(rows, origin)) == 1
    pd.testing.assert_frame_equal(harness.run("mean", out="shares", **options).scores(), whole)


def test_shards_give_the_same_forecasts(monkeypatch):
    options = {"data": ragged_frame(9), "horizon": 4} | QUICK
    whole = harness.run("mean", out="whole", **options)
    monkeypatch.setattr(Cell, "shard_series", 2)
    assert harness.run("mean", dry_run=True, **options).cells["jobs"][0] == 3
    sharded = harness.run("mean", out="shards", **options)
    pd.testing.assert_frame_equal(harness.forecasts("shards"), harness.forecasts("whole"))
    records = (json.loads((first_cell(run) / "cell.json").read_text()) for run in (whole, sharded))
    assert len({tuple(record["context_steps"]) for record in records}) == 1


def test_the_explorer_draws_each_series_at_its_own_times():
    frame = ragged_frame(10)
    harness.run("naive", data=frame, horizon=6, strategy="fixed", **QUICK)
    traces = read_traces(open_results("results", None), [])
    (config,) = explorer(traces, ["naive"])["configs"]
    for drawn, (name, series) in zip(config["series"], by_series(frame).items(), strict=True):
        assert list(pd.to_datetime(drawn["times"], unit="ms")) == list(series.index[-6:])
        assert_array_equal(traces[config["name"]].truth[name], series[-6:])


def test_a_stored_panel_is_read_back_whole():
    ragged, _ = ragged_and_padded(0)
    apart = Panel.from_series(["a", "b"], [np.ones(3), np.arange(5.0)], [TIMES[4:7], TIMES[:5]])
    panels = ragged, ragged.aligned_at_ends().part(np.array([4, 1])), ragged.until(9), apart
    for number, panel in enumerate(panels):
        (folder := Path(str(number))).mkdir()
        write_panel(folder, panel)
        assert read_panel(folder).digest == panel.digest


@pytest.mark.parametrize("name", ["series", "spans", "times"])
def test_a_flipped_bit_in_a_stored_panel_is_noticed_or_harmless(name):
    made = task(ragged_frame(0, count=2, shortest=40, longest=50), strategy="fixed")
    Store.create(Path("results")).add_task(made)
    path, random = next(Path("results/data").glob(f"*/{name}.parquet")), np.random.default_rng(0)
    intact, noticed = path.read_bytes(), 0
    for place in random.integers(len(intact), size=200):
        damaged = bytearray(intact)
        damaged[place] ^= 1 << random.integers(8)
        path.write_bytes(damaged)
        try:
            read = Store.open(Path("results")).task(made.digest).panel
        except HarnessError:
            noticed += 1
            continue
        assert_array_equal(*(p.cut(slice(None), 0, p.steps) for p in (read, made.panel)))
    assert noticed > 50


def test_the_data_export_has_each_series_own_times_and_steps():
    frame = ragged_frame(6)
    harness.export_data(data=frame, horizon=6, windows=2, group_by="none", out="export")
    tasks = pd.read_parquet("export/tasks.parquet").set_index("series")
    values = pd.read_parquet(Path("export", tasks["file"].iloc[0]))
    for name, series in by_series(frame).items():
        rows = values.query("series == @name")[: tasks["end"][name]]
        assert list(rows["time"][tasks["test_start"][name] :]) == list(
            series.tz_localize("UTC").index[-12:]
        )
        assert list(rows["value"].dropna()) == list(series)


def test_a_profile_does_not_depend_on_the_other_series():
    frame = ragged_frame(7, count=3, shortest=900, longest=1000, step="h")
    together = harness.profile(data=frame).set_index("series").drop(columns="selected")
    for name, rows in frame.groupby("id"):
        alone = harness.profile(data=rows).drop(columns=["series", "selected"])
        pd.testing.assert_series_equal(together.loc[name], alone.iloc[0], check_names=False)
    found = harness.profile(data=frame, characteristics=True).set_index("series")
    alone = harness.profile(data=frame.query("id == 's1'"), characteristics=True)
    assert found["trend"]["s1"] == alone["trend"][0]


def test_a_rerun_and_a_probe_pass():
    harness.run("naive", data=ragged_frame(8), horizon=6, **QUICK)
    found = harness.verify("results", rerun=True, probe=True, runtime="process")
    assert {"rerun", "probe"} <= set(found["check"])
    assert set(found["result"]) == {"pass"}
