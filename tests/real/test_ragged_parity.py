"""Whole runs on series that end apart, against fev and the known cases."""

import os
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import harness
from ragged.frames import QUICK, by_series, ragged_frame

pytestmark = pytest.mark.real


@pytest.mark.parametrize(
    ("seed", "step", "horizon", "windows", "season"),
    [(0, "MS", 18, 1, 12), (1, "h", 5, 4, 24), (2, "D", 3, 9, 1)],
)
def test_mase_is_fevs(seed, step, horizon, windows, season):
    frame = ragged_frame(seed, count=40, shortest=70, longest=400, step=step)
    items = [
        {"id": name, "timestamp": list(series.index), "target": list(series)}
        for name, series in by_series(frame).items()
    ]
    pq.write_table(pa.Table.from_pylist(items), "items.parquet")
    script = Path(__file__).parents[1] / "peers/fev_naive.py"
    peer = [os.environ["NETTS_PEER_PYTHON"], script, "items.parquet"]
    peer += map(str, (horizon, windows, season))
    theirs = float(subprocess.run(peer, check=True, stdout=subprocess.PIPE).stdout)
    options = {"horizon": horizon, "windows": windows, "season": season, "clip": "none"}
    scores = harness.run("seasonal-naive", data=frame, **options, **QUICK).scores()
    assert len(scores) == 40
    assert scores["mase"].mean() == pytest.approx(theirs, rel=1e-9)


def test_the_known_cases(real_data):
    options = {"strategy": "fixed"} | QUICK
    monthly = real_data / "cases/monthly_ending_apart.csv"
    run = harness.run("naive,seasonal-naive", data=monthly, horizon=18, expanding=True, **options)
    means = run.scores().groupby("model")["mase"].mean().to_dict()
    assert means == pytest.approx({"naive": 1.25219, "seasonal-naive": 1.24201}, abs=5e-6)
    unequal = real_data / "cases/unequal_ends.csv"
    run = harness.run("naive", data=unequal, time_format="steps", step="1h", **options)
    assert run.scores()["mase"].notna().sum() == 3
