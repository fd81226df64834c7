"""The harness at scale, on seeded made-up data. Name the cases to run; the default is all.

`request` needs $NETTS_DATA.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import made_up
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from measure import HARNESS, measure

import harness
from harness.suites.tfb_univariate import FREQUENCIES

ALONE = ("--runtime=process", "--no-floors")
RANDOM = np.random.default_rng(7)


def timed(*arguments: object) -> str:
    run = measure(HARNESS, *arguments)
    return f"{run.seconds:.1f} s, {run.peak_bytes / 1e9:.2f} GB"


def long_series() -> str:
    """2,000 series of 40,000 steps in a long Parquet file."""
    pq.write_table(made_up.long_form(made_up.traffic(7, 2000, 40_000)), "long.parquet")
    return timed("run", "--model=seasonal-naive", "--data=long.parquet", "--group-by=none", *ALONE)


def ragged() -> str:
    """100,000 series of 20 to 2,000 days that end apart, from a long Parquet file to the ranks."""
    made_up.write_ragged(Path("ragged.parquet"), 7, 100_000)
    options = "--data=ragged.parquet", "--horizon=6", "--runtime=process"
    return timed("run", "--model=seasonal-naive", *options)


def quantiles() -> str:
    """Scoring 6.7 million forecast values with their nine quantiles."""
    made_up.traffic(7, 70, 20_000).to_parquet("links.parquet")
    options = {"stride": 1, "group_by": "none", "floors": False, "progress": False}
    harness.run(forecasters={"band": made_up.Band}, data="links.parquet", **options)
    return timed("scores", "--format=csv")


def traffic() -> str:
    """Traffic's shape at horizon 720 and stride 1: 1.7 billion forecast values."""
    dates = pd.date_range("2016-07-01", periods=17544, freq="h", name="date")
    pd.DataFrame(RANDOM.integers(1, 9999, (17544, 862)), dates).to_csv("Traffic.csv")
    return timed("run", "--model=naive", "--suite=tfb", "--data=.", "--config=Traffic_720", *ALONE)


def univariate() -> str:
    """8,068 short series, from files to the leaderboard."""
    rows = []
    for number in range(8068):
        values = RANDOM.integers(1, 9999, RANDOM.integers(60, 700))
        lines = (f"{step},{value},channel_1\n" for step, value in enumerate(values, 1))
        Path(f"s{number}.csv").write_text("date,data,cols\n" + "".join(lines))
        frequency = list(FREQUENCIES)[number % len(FREQUENCIES)]
        rows.append({"file_name": f"s{number}.csv", "freq": frequency, "length": len(values)})
    flags = ("if_univariate", "trend", "seasonal", "stationary", "transition", "shifting")
    meta = pd.DataFrame(rows).assign(**dict.fromkeys(flags, "TRUE"), correlation="")
    meta.to_csv("FORECAST_META.csv")
    return timed("run", "--model=naive", "--suite=tfb-univariate", "--data=.")


def request() -> str:
    """What each of the 1,423 requests on Exchange costs, storing included."""
    options = {"suite": "tfb", "data": Path(os.environ["NETTS_DATA"], "tfb"), "floors": False}
    spent = []
    for _ in range(3):  # to warm up, to run, and to repeat, which does all but the requests
        began = time.process_time(), time.perf_counter()
        out = "timed" if spent else "warm"
        harness.run("naive", configs="Exchange_96", runtime="process", out=out, **options)
        spent.append(np.subtract((time.process_time(), time.perf_counter()), began))
    ours, whole = (spent[1] - spent[2]) / 1.423
    return f"{ours:.2f} ms of the harness's time, {whole:.2f} ms with the entry and its start"


def resume() -> str:
    """Planning and resuming 10,000 finished cells. One is run, and copied to the others' keys."""
    Path("family").mkdir()
    Path("family/last.py").write_text(
        "class Last:\n    def __init__(self, setup): pass\n"
        "    def predict(self, batch): return batch.values[:, -batch.horizon :]\n"
    )
    tables = (f'[models.m{n}]\nadapter = "last:Last"\nrandom = true\n' for n in range(10))
    Path("family/manifest.toml").write_text("".join(tables))
    os.environ["NETTS_MODEL_PATH"] = str(Path.cwd())
    options = {"runtime": "process", "floors": False, "progress": False}
    first = Path("results/cells", harness.run("m0", **options).cells["key"][0])
    options |= {"models": [f"m{n}" for n in range(10)], "seeds": 1000}
    for key in harness.run(**options, dry_run=True).cells["key"][1:]:
        first.with_name(key).mkdir()
        for file in first.iterdir():
            (first.with_name(key) / file.name).hardlink_to(file)
    began = time.perf_counter()
    assert harness.run(**options).cells["reused"].sum() == 10_000
    return f"{time.perf_counter() - began:.1f} s"


if __name__ == "__main__":
    every_case = long_series, ragged, quantiles, traffic, univariate, request, resume
    cases = {case.__name__: case for case in every_case}
    for name in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            print(f"{name}: {cases[name]()}", flush=True)
