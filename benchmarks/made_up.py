"""Made-up hourly traffic, and the files that the commands read."""

import json
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from harness.data.synthetic import BEHAVIOURS
from harness.results.imported import METRICS
from harness.suites import netts
from netts_protocol import Batch, Forecast

NETTS_HOURS = netts.RESOLUTIONS["h"].steps


def traffic(seed: int, count: int, steps: int = NETTS_HOURS) -> pd.DataFrame:
    """A column for each series, with NetTS's five behaviours in turn."""
    random, hours = np.random.default_rng(seed), np.arange(steps)
    columns = {
        f"link-{number:05}": np.round(10 ** random.uniform(6, 9) * behaviour(random, hours))
        for number, behaviour in enumerate(islice(cycle(BEHAVIOURS.values()), count))
    }
    return pd.DataFrame(columns, pd.date_range("2023-10-09", periods=steps, freq="h", name="time"))


def long_form(wide: pd.DataFrame) -> pa.Table:
    steps, count = wide.shape
    links = pa.DictionaryArray.from_arrays(np.arange(count).repeat(steps), list(wide))
    times = np.tile(wide.index.to_numpy("M8[s]"), count)
    return pa.table({"link": links, "time": times, "bytes": wide.to_numpy(int).T.ravel()})


def write_ragged(path: Path, seed: int, count: int) -> None:
    """Daily series of 20 to 2,000 steps, each of which ends on some day of one year."""
    random = np.random.default_rng(seed)
    schema = pa.schema({"link": pa.string(), "day": pa.date32(), "bytes": pa.float64()})
    with pq.ParquetWriter(path, schema) as writer:
        for first in range(0, count, 1000):
            names = pa.array([f"link-{n:06}" for n in range(first, min(count, first + 1000))])
            lengths = random.integers(20, 2001, len(names))
            series = np.arange(len(names)).repeat(lengths)
            ends = np.datetime64("2024-01-01") + random.integers(366, size=len(names))
            days = ends[series] + (np.arange(len(series)) - lengths.cumsum()[series])
            weekly = 1 + days.astype(int) % 7 / 4
            values = np.round(1e6 * weekly * random.lognormal(0, 0.2, len(series)))
            writer.write_table(pa.table([names.take(series), days, values], schema=schema))


class Band:
    """A forecaster with quantiles: the last season, and shares of it."""

    quantiles = True

    def predict(self, batch: Batch) -> Forecast:
        point = batch.values[:, -batch.horizon :]
        return Forecast(point, point[:, None] * np.linspace(0.6, 1.4, 9)[:, None])


def write_zenodo(folder: Path, wide: pd.DataFrame) -> None:
    """The series become ips/0, ips/1 and so on."""
    series = folder / "ip_addresses_sample/agg_1_hour"
    for part in (series, folder / "times"):
        part.mkdir(parents=True)
    times = pd.DataFrame({"time": wide.index.tz_localize("UTC")})
    times.to_csv(folder / "times/times_1_hour.csv", index_label="id_time")
    for number, values in enumerate(wide.to_numpy(int).T):
        steps = np.flatnonzero(values)
        table = pa.table({"id_time": steps, "n_bytes": values[steps]})
        csv.write_csv(table, series / f"{number}.csv", csv.WriteOptions(quoting_header="none"))


def write_netts_eval(folder: Path, seed: int, models: int) -> None:
    """NetTS-eval's results for so many models on `h_168_24`."""
    random = np.random.default_rng(seed)
    for model in (f"model{number}" for number in range(models)):
        (folder / model / "run_1").mkdir(parents=True)
        settings = {"model": model, "freq": "h", "lookback": 168, "horizon": 24, "n_windows": 56}
        (folder / model / "config.json").write_text(json.dumps(settings))
        for benchmark, names in netts.selected_series(netts.RESOLUTIONS["h"]).items():
            table = pd.DataFrame([name.split("/") for name in names], columns=["agg_level", "id"])
            table[list(METRICS)] = random.random((len(names), len(METRICS)))
            table.to_csv(folder / model / f"run_1/{benchmark}_metrics.csv", index=False)
