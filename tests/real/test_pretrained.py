"""The pretrained models with their real weights, on a user's own data."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness

pytestmark = pytest.mark.real
OPTIONS = {"runtime": "process", "floors": False, "horizon": 24, "windows": 2}


@pytest.mark.parametrize("implementation", ["fast", "library"])
@pytest.mark.parametrize("model", ["chronos", "timesfm", "ttm-512"])
def test_a_swing_is_forecast_as_well_on_1e12_as_on_1e6(model, implementation):
    noise = np.random.default_rng(0).normal(0, 2, 600)
    swing = 50 * np.sin(np.arange(600) * np.pi / 12) + noise
    times = pd.date_range("2024-03-01", periods=600, freq="h")
    frame = pd.DataFrame({"high": 1e6 + swing, "higher": 1e12 + swing}, times)
    params = {"implementation": implementation}
    run = harness.run(model, data=frame, params=params, context=512, **OPTIONS)
    errors = run.scores().set_index("series")["mae"]
    assert errors["higher"] == pytest.approx(errors["high"], rel=1e-3)
    assert errors["higher"] < 4


def test_with_all_history_on_offer_each_reads_what_its_checkpoint_takes():
    times = pd.date_range("2024-03-01", periods=700, freq="h")
    frame = pd.DataFrame({"link": np.random.default_rng(0).lognormal(size=700)}, times)
    run = harness.run("chronos,timesfm,ttm-512", data=frame, expanding=True, **OPTIONS)
    cells = [json.loads(path.read_text()) for path in Path(run.out).glob("cells/*/cell.json")]
    read = sorted((cell["hello"]["lookback"], cell["context_steps"][1]) for cell in cells)
    assert read == [(512, 512), (8192, 676), (16256, 676)]
