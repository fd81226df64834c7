"""TTM and Moirai through the harness, against their libraries' own calls on real traffic."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import harness
from harness.catalog.families import list_families
from harness.catalog.weights import HubCheckpoint
from harness.progress import Progress
from harness.results.store import Store
from netts_protocol import Batch
from netts_protocol.contexts import encode_contexts

pytestmark = pytest.mark.real

ROOT = Path(__file__).parents[2]
IPS = (1367, 41990)
# Folder, steps, first origin and seconds a step.
RESOLUTIONS = {"h": ("agg_1_hour", 6718, 5374, 3600), "m": ("agg_10_minutes", 40298, 32238, 600)}


def in_family(family, *arguments):
    command = [sys.executable, ROOT / "scripts/in_family.py", family, "--", *arguments]
    subprocess.run(command, check=True)


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    folders = {family: tmp_path_factory.mktemp(family) for family in ("ttm", "moirai")}
    for family, folder in folders.items():
        in_family(family, ROOT / "models" / family / "tests/tiny_checkpoint.py", folder)
    (main,) = list_families()["ttm"].manifest.models["ttm-512"].weights
    return folders | {"ttm-512": HubCheckpoint(main.repository, main.revision).folder(Progress())}


def contexts_of(data, config, names):
    """(series, window, step) for the full windows, read without the harness."""
    resolution, context, horizon = config.split("_")
    folder, steps, first, _ = RESOLUTIONS[resolution]
    contexts = []
    for name in names:
        table = pd.read_csv(data / "ip_addresses_sample" / folder / f"{Path(name).name}.csv")
        values = np.zeros(steps)
        values[table["id_time"]] = table["n_bytes"]
        origins = range(first, steps - int(horizon) + 1, int(horizon))
        contexts.append([values[origin - int(context) : origin] for origin in origins])
    return np.array(contexts)


def library_forecasts(family, checkpoint, contexts, horizon, step_seconds):
    """The family's own call of its library, on windows that the harness did not cut."""
    keys, (count, context) = np.arange(len(contexts)), contexts.shape
    clock = (np.arange(context + horizon) * step_seconds).astype("M8[s]").astype("M8[us]")
    times = np.hsplit(np.tile(clock, (count, 1)), [context])
    Path("given.parquet").write_bytes(encode_contexts([Batch(keys, keys, contexts, *times)]))
    params = {"implementation": "library"} if family == "ttm" else {}
    files = ROOT / "models" / family, "given.parquet", "found.arrow"
    options = f"--weights={checkpoint}", f"--params={json.dumps(params)}"
    in_family(family, "-m", "netts_protocol", *files, *options)
    found = pa.ipc.open_stream(Path("found.arrow").read_bytes()).read_all()
    return np.array(found["quantiles" if family == "moirai" else "point"].to_pylist())


@pytest.mark.parametrize("config", ["h_168_24", "m_1008_144"])
@pytest.mark.parametrize("model", ["ttm-512", "ttm", "moirai"])
def test_the_harness_equals_the_library(real_data, checkpoints, model, config):
    family, data = model.removesuffix("-512"), real_data / "cesnet"
    run = harness.run(
        model,
        params={} if model == "ttm-512" else {"checkpoint": str(checkpoints[model])},
        suite="netts",
        data=data,
        configs=config,
        series=[f"ips/{number}" for number in IPS],
        partial=True,
        floors=False,
        runtime="process",
        device="cpu",
    )
    assert run.ok, run.cells["message"].tolist()
    store = Store.open(run.out)
    (cell,) = store.runs()[-1].cells
    task = store.task(cell.task)
    ours = store.forecasts(cell.key, task, with_quantiles=True)

    contexts = contexts_of(data, config, task.panel.names)
    horizon, step = int(config.split("_")[2]), RESOLUTIONS[config[0]][3]
    series, windows, _ = contexts.shape
    theirs = library_forecasts(family, checkpoints[model], np.vstack(contexts), horizon, step)
    theirs = theirs.reshape(series, windows, -1, horizon)

    compared = ours.quantiles if family == "moirai" else ours.point[:, :, None]
    peaks = np.maximum(contexts.max(axis=2), 1)[..., None, None]
    difference = (np.abs(compared[:, :windows] - theirs) / peaks).max()
    print(f"{model} on {config}: {series * windows} windows, {difference:.1e} of the peak")
    assert theirs.any() and difference < 1e-5
    if family == "moirai":
        np.testing.assert_array_equal(ours.point, ours.quantiles[:, :, 4])
