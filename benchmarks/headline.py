"""NetTS's models in one command, against their plain calls, on the series in $NETTS_DATA/cesnet.

The plain calls are timed on four series and scaled. Moirai and TTM's published checkpoints cannot
be fetched everywhere, so Moirai is left out and `ttm-512` stands for TTM. Nothing else may run.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from beside_plain import plain_call
from measure import HARNESS, measure

import harness
from harness.host import host_cores
from harness.results.reading import read_results
from harness.results.store import Store

MODELS = "gru,lstm,gru-fcn,timesfm,chronos,prophet,sarima,ttm-512,seasonal-naive"
PLAIN_SERIES = 4
DATA = Path(os.environ["NETTS_DATA"])


def over_published(ours: Path, published: Path, config: str) -> pd.Series:
    """The geometric mean over the series of our MASE over the published one."""
    harness.import_results(DATA / "netts-published", out=published)
    tables = (
        harness.scores(folder, metrics="mase", configs=config) for folder in (ours, published)
    )
    mine, theirs = (table.groupby(["model", "series"])["mase"].mean() for table in tables)
    return np.exp(np.log(mine / theirs).groupby("model").mean())


def compare(config: str, runtime: str, folder: Path) -> None:
    options = ["--suite=netts", f"--data={DATA / 'cesnet'}", "--partial", f"--config={config}"]
    options += [f"--model={MODELS}", f"--runtime={runtime}"]
    measure(HARNESS, "prepare", *options)
    whole = measure(HARNESS, "run", *options, f"--out={folder / 'ours'}")
    print(f"{config}: the command took {whole.seconds:.0f} s", flush=True)
    store, rows = Store.open(folder / "ours"), {}
    for result in read_results(store).without_references().cells.values():
        plain, outcome = plain_call(store, result, PLAIN_SERIES), result.outcome
        # Jobs run side by side, so a model is charged for its share of the cores.
        seconds = outcome.seconds * outcome.threads / host_cores()
        rows[result.entry] = {
            "ours_s": seconds,
            "plain_s": plain.seconds,
            "ratio": plain.seconds / seconds,
            "largest_gap": f"{plain.gap:.0e}",
            "error_over_plain": plain.error_ratio,
        }
    table = pd.DataFrame.from_dict(rows, "index")
    table["mase_over_published"] = over_published(folder / "ours", folder / "published", config)
    print(table.to_string(na_rep="", float_format="{:.3f}".format))
    print(
        f"{len(result.task.panel.names)} series: {whole.seconds:.0f} s and "
        f"{whole.peak_bytes / 1e9:.1f} GB, against {table['plain_s'].sum():.0f} s: "
        f"{table['plain_s'].sum() / whole.seconds:.1f}x\n",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*", default=["h_168_24", "m_288_144"])
    parser.add_argument("--runtime", choices=("process", "docker"), default="process")
    parser.add_argument("--keep", type=Path, help="a new folder, to keep the results in")
    arguments = parser.parse_args()
    for name in arguments.configs:
        with tempfile.TemporaryDirectory() as scratch:
            compare(name, arguments.runtime, (arguments.keep or Path(scratch)) / name)
