import functools
import http.server
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.data.tables.steps import Step
from harness.suites import size
from harness.suites.tfb import DATASETS, _split
from harness.suites.windows import Windows

META = "file_name,freq,if_univariate,size,length,trend,seasonal,stationary,transition,shifting,correlation\n"  # noqa: E501


def test_the_splits_are_tfbs():
    splits = [_split(DATASETS[name]) for name in ("Exchange", "ILI", "ETTh1")]
    assert splits == [(5311, 6070), (675, 772), (8640, 11520)] and len(DATASETS) == 25


def test_a_month_is_the_same_step_as_in_the_users_own_data():
    assert str(Step(DATASETS["FRED-MD"].step_seconds)) == "1mo"


@given(st.integers(1, 9), st.integers(1, 12), st.integers(9, 40), st.booleans())
def test_no_window_is_dropped_and_the_stored_sample_does_not_overlap(horizon, stride, test, single):
    windows = Windows(None, horizon, 10, 20, 20 + test, stride, single, sampled=True)
    firsts = np.array(windows.origins) + windows.steps.start
    assert firsts[0] == 20 and windows.origins[-1] + horizon == windows.end
    assert set(np.diff(firsts)[:-1]) <= {stride} and (np.diff(firsts) > 0).all()
    assert set(windows.stored_origins) <= set(windows.origins)
    assert (np.diff(windows.stored_origins) >= len(windows.steps)).all()


def test_tfb_is_one_row_a_dataset_with_the_scores_of_a_plain_loop(tfb, ili):
    (row,) = harness.run("naive", **tfb).scores().to_dict("records")
    values = ili.to_numpy()
    errors = np.array([values[t : t + 24] - values[t - 1] for t in range(772, 966 - 23)])
    assert (row["config"], row["series"]) == ("ILI_24", "all channels")
    assert row["mae_norm"] == pytest.approx(np.abs(errors / values[:675].std(axis=0)).mean())
    assert row["rmse"] == pytest.approx(np.sqrt(np.square(errors).mean(axis=(1, 2))).mean())
    assert harness.rank()["metric"][0] == "mae_norm"


@pytest.mark.parametrize("form", ["wide", "interleaved", "longer"])
def test_each_form_of_a_file_is_the_same_data(tfb, ili, form):
    harness.run("naive", **tfb)
    later = ili[-3:].set_axis(ili.index[-3:] + pd.Timedelta(weeks=3))
    table = pd.concat([ili, later]) if form == "longer" else ili
    if form == "interleaved":
        table = ili.stack().rename_axis(["date", "cols"]).reset_index("cols", name="data")
    table.to_csv("tfb/ILI.csv", lineterminator="\r\n", encoding="utf-8-sig")
    assert harness.run("naive", **tfb).cells["reused"].all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda ili: ili[:900], "has 900 steps of 7 channels, and ILI has 966"),
        (lambda ili: ili[::-1], "not in the order of time"),
        (lambda ili: ili.rename_axis("week"), "header is neither"),
        (lambda ili: ili.assign(a="x"), "ILI.csv: Failed to parse"),
    ],
)
def test_a_wrong_file_is_refused(tfb, ili, change, message):
    change(ili).to_csv("tfb/ILI.csv")
    with pytest.raises(harness.HarnessError, match=message):
        harness.run("naive", **tfb)


def test_several_horizons_run_on_the_datasets_that_are_there(tfb):
    options = tfb | {"benchmarks": (), "configs": (), "horizon": range(24, 97, 72), "partial": True}
    assert harness.run("naive", dry_run=True, **options).cells["config"].tolist() == ["ILI_24"]


def test_missing_datasets_are_counted_or_marked(tfb):
    with pytest.raises(harness.HarnessError, match="lacks 6 of 7 datasets"):
        harness.run("naive", **tfb | {"benchmarks": ()})
    assert harness.run("naive", **tfb | {"benchmarks": ()}, partial=True).rank()["partial"].all()
    assert not harness.rank(configs="ILI_24")["partial"].any()
    with pytest.raises(harness.HarnessError, match="have 24, 36, 48, 60"):
        harness.run("naive", **tfb | {"horizon": 96})


def test_scores_taken_as_forecasts_stream_in_equal_those_of_stored_ones(tfb, monkeypatch):
    stored = harness.run("mean", **tfb, out="stored").scores()
    monkeypatch.setattr(size, "MAX_STORED_VALUES", 1000)
    monkeypatch.setattr("harness.scoring.streaming._BLOCK_VALUES", 1500)
    streamed = harness.run("mean", **tfb).scores()
    pd.testing.assert_frame_equal(streamed, stored, rtol=1e-12)
    assert "Too many forecasts to store" in streamed.attrs["notes"][0]
    assert harness.forecasts()["origin"].nunique() == 8
    assert set(harness.verify(rerun=1)["result"]) == {"pass"}


class Together:
    multivariate = True
    lookback = 5

    def predict(self, batch):
        assert batch.values.shape == (1, 7, 5)
        return np.repeat(batch.values[..., -1:], batch.horizon, axis=-1)


def test_a_multivariate_model_gets_the_channels_together_and_its_lookback(tfb):
    scores = harness.run("naive", forecasters={"joint": Together()}, **tfb).scores()
    assert scores["mae_norm"][0] == scores["mae_norm"][1]


def test_a_search_chooses_on_the_validation_part_and_records_it(tfb, ili):
    ili[772:] = 1000.0 * np.arange(194)[:, None]  # here the shortest look-back would win
    ili.to_csv("tfb/ILI.csv")
    run = harness.run("mean,naive", search={"lookback": "2,52,13"}, **tfb)
    assert list(run.cells["model"]) == ["mean[lookback=2|52|13]", "naive"]
    trials = harness.scores(suite="tfb search").set_index("model")["mae_norm"]
    assert trials.idxmin() == "mean[lookback=52]" and len(trials) == 3
    assert harness.forecasts(suite="tfb search")["time"].max() == ili.index[771].tz_localize("UTC")
    assert harness.run("mean", params={"lookback": 52}, **tfb).cells["reused"].all()
    with pytest.raises(harness.HarnessError, match="2 to 8 values"):
        harness.run("mean", search={"lookback": range(1, 10)}, **tfb)


class Recorder:
    seen = None

    def __init__(self, setup):
        Recorder.seen, self.lookback = [setup.task], 2

    def fit(self, histories):
        self.seen.append((histories[0].batch.values[0, -1], histories[0].train_end))

    def predict(self, batch):
        self.seen.append(batch.values[0, -1])
        return batch.values[:, -1:] + np.arange(1, batch.horizon + 1)


def test_lstnet_is_fetched_and_scores_the_single_step_with_the_history_trimmed(tmp_path):
    Path("site/exchange_rate").mkdir(parents=True)
    steps = np.tile(np.arange(7588), (8, 1)).T
    np.savetxt("site/exchange_rate/exchange_rate.txt.gz", steps, "%d", ",")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert harness.fetch_data("lstnet", benchmarks="exchange_rate", url=url)["fetched"].all()
        server.shutdown()
    options = {"suite": "lstnet", "benchmarks": "exchange_rate", "horizon": 12, "floors": False}
    scores = harness.run(forecasters={"ramp": Recorder}, **options).scores()
    task, history, *lasts = Recorder.seen
    assert task.last_step_only and history == (6070 - 12, 4552)
    assert lasts == list(range(6070 - 12, 7588 - 12))
    assert scores.loc[0, ["rse", "rae", "corr"]].tolist() == pytest.approx([0, 0, 1])
    exported = harness.forecasts()
    assert set(exported["step"]) == {12} and exported["actual"].min() == 6070


def test_fetching_tfb_says_where_its_files_are():
    with pytest.raises(harness.HarnessError, match=r"drive\.google\.com"):
        harness.fetch_data("tfb")


def test_univariate_series_are_forecast_at_their_own_ends_and_counted_in_ranks():
    series = {
        "up": np.arange(20.0),
        "down": 99 - np.arange(35.0),
        "zigzag": np.arange(30) % 2 + 5.0,
    }
    Path("tfb").mkdir()
    rows = []
    for name, values in series.items():
        years = [f"{1650 + year}-12-31" for year in range(len(values))]
        dates = range(1, len(values) + 1) if name == "zigzag" else years
        table = pd.DataFrame({"date": dates, "data": values, "cols": "channel_1"})
        table.to_csv(f"tfb/{name}.csv", index=False)
        trend = str(name != "zigzag").upper()
        rows.append(
            f"{name}.csv,yearly,TRUE,large,{len(values)},{trend},FALSE,FALSE,FALSE,FALSE,\n"
        )
    Path("tfb/FORECAST_META.csv").write_text(META + "".join(rows))
    run = harness.run("naive,zero", suite="tfb-univariate", data="tfb", floors=False)
    naive = run.scores().query("model == 'naive'").set_index("series")["mase"]
    assert naive.to_dict() == {"up": 3.5, "down": 3.5, "zigzag": 0.5}
    last = harness.forecasts().groupby("series")["time"].max()
    assert [str(last[name].date()) for name in ("up", "down")] == ["1669-12-31", "1684-12-31"]
    board = harness.rank(by="characteristic")
    assert list(board["ranks"]) == [3, 0] and list(board["not trend"]) == [1, 2]
    harness.write_report()
    assert "by characteristic" in Path("results/report.html").read_text()


@pytest.mark.parametrize(
    ("options", "origins", "series"),
    [
        ({"strategy": "fixed"}, 1, 7),
        ({"windows": 2, "stride": 5, "expanding": True}, 4, 7),
        ({"windows": 2, "stride": 1, "multivariate": True}, 13, 1),
    ],
)
def test_the_strategies_work_on_the_users_own_data(ili, options, origins, series):
    run = harness.run("naive", data=ili, horizon=12, group_by="none", floors=False, **options)
    forecasts = harness.forecasts().query("series == 'a'")
    assert forecasts["origin"].nunique() == origins and len(run.scores()) == series
    before = ili["a"].shift().tz_localize("UTC")[forecasts["origin"]]
    assert list(forecasts["forecast"]) == list(before)
    assert harness.write_report()["bytes"][0] > 0
