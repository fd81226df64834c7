import io

import numpy as np
import pandas as pd
import pytest

import harness
from harness.results import arrays, forecasts
from harness.results.store import Store
from scoring.made_up import Entry, add_run, make_task


def test_forecasts_stand_beside_the_truth_with_real_names_and_times():
    values = make_task().panel.values.copy()
    values[0, 24:31] = np.nan
    task = make_task(values)
    add_run(
        task, Entry("x", 2, fails=[1], band=10), Entry("y", -999), Entry("zero", reference=True)
    )
    table = harness.forecasts()
    assert table.groupby("model").size().to_dict() == {"x": 8 * 18 - 5, "y": 8 * 18 - 5}
    row = table.query("model == 'x' and series == 's2'").iloc[7]
    assert (row["origin"], row["step"]) == (pd.Timestamp("2024-01-02 11:00Z"), 3)
    assert (row["time"], row["actual"]) == (pd.Timestamp("2024-01-02 13:00Z"), values[2, 37])
    assert (row[["forecast", "q0.1"]] - row["actual"]).tolist() == pytest.approx([2, -2])
    assert table.query("status == 'failed'")["forecast"].isna().tolist() == [True] * 3
    assert table.query("model == 'y'")["forecast"].eq(0).all()
    assert set(harness.forecasts(models="zero", benchmarks="b")["series"]) == {"s5", "s6", "s7"}


def test_the_command_writes_parquet_and_csv_in_which_names_stay_text(command):
    task = make_task(benchmarks={"a": ["=1+1", "p,q"]}, synthetic=True)
    add_run(task, Entry("m[a=1,b=2]", 1))
    assert command("forecasts", "--out", "new/f.parquet").returncode == 0
    pd.testing.assert_frame_equal(pd.read_parquet("new/f.parquet"), harness.forecasts())
    result = command("forecasts", "--model", "m[a=1,b=2]", "--series", "p,q", "--series", "=1+1")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert set(table["series"]) == {"'=1+1", "p,q"} and table["synthetic"].all()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"out": "."}, "not a regular file"), ({"out": "f", "series": "s9"}, "no series 's9'")],
)
def test_bad_options_are_refused(options, message):
    add_run(make_task(), Entry("x"))
    with pytest.raises(harness.HarnessError, match=message):
        harness.export_forecasts(**options)


@pytest.mark.parametrize("memory", [1, 20_000, 1 << 30])
def test_blocks_of_series_are_those_of_the_whole_cell(tmp_path, monkeypatch, memory):
    monkeypatch.setattr(forecasts, "_ROW_GROUP_BYTES", 4000)
    monkeypatch.setattr(forecasts, "_BYTES_IN_MEMORY", memory)
    monkeypatch.setattr(arrays, "_BATCH_BYTES", 5600)
    task = make_task()
    (cell,) = add_run(task, Entry("x", 1, band=2))
    store, blocks = Store.open(tmp_path / "results"), [slice(0, 1), slice(1, 2), slice(4, 8)]
    whole = store.forecasts(cell.key, task, True)
    read = store.forecasts_by_series(cell.key, task, blocks, True)
    for rows, part in zip(blocks, read, strict=True):
        for name in ("status", "point", "quantiles"):
            assert np.array_equal(getattr(part, name), getattr(whole, name)[rows])
    by_origin = [answers.point for answers in store.forecasts_by_origin(cell.key, task)]
    assert np.array_equal(np.stack(by_origin, axis=1), whole.point)
    for first in range(whole.point.shape[1]):
        later = [
            answers.quantiles for answers in store.forecasts_by_origin(cell.key, task, True, first)
        ]
        assert np.array_equal(np.stack(later, axis=1), whole.quantiles[:, first:])
