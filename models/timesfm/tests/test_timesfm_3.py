import json

import numpy as np
import pytest
import timesfm_3
import tiny_checkpoint
import torch
from safetensors.torch import save_file

from netts_protocol import Batch, ParameterError, Setup, Task, Unsupported


@pytest.fixture
def tiny(tmp_path):
    return tiny_checkpoint.save(tmp_path)


def start(folder, task, implementation="fast"):
    params = {"implementation": implementation, "lookback": 0}
    return timesfm_3.TimesFM3(Setup(task, None, params, str(folder)))


def batch_of(values, past=None, future=None):
    keys, times = np.arange(len(values)), np.zeros(values.shape, "M8[us]")
    return Batch(keys, keys, values, times, times[:, :0], past, future)


@pytest.mark.parametrize(
    ("context", "horizon", "pasts", "futures"),
    [(5, 19, 0, 0), (43, 70, 0, 0), (43, 10, 2, 0), (43, 10, 0, 1), (43, 20, 1, 2)],
)
def test_each_window_is_forecast_as_the_library_does_it_alone(
    tiny, monkeypatch, context, horizon, pasts, futures
):
    monkeypatch.setattr(timesfm_3, "_WINDOWS", 4)
    random = np.random.default_rng(0)
    values = random.lognormal(size=(5, context))
    values[1, : context // 2] = values[2, -2] = values[4, :2] = np.nan
    values[3] -= 2
    past = random.normal(size=(5, pasts, context)) if pasts else None
    future = random.normal(size=(5, futures, context + horizon)) if futures else None
    batch, task = batch_of(values, past, future), Task(context, horizon)
    forecast, library = start(tiny, task).predict(batch), start(tiny, task, "library")
    np.testing.assert_array_equal(forecast.point, forecast.quantiles[:, 4])
    assert (np.diff(forecast.quantiles, axis=1) >= 0).all()
    for row in range(5):
        expected = library.predict(batch.part(slice(row, row + 1)))
        tolerance = 1e-5 * np.nanmax(np.abs(values[row]))
        assert np.abs(forecast.quantiles[row] - expected.quantiles[0]).max() < tolerance


@pytest.mark.parametrize("kind", ["past", "future"])
def test_covariates_count_alike_on_any_high_level(tiny, kind):
    random, adapter = np.random.default_rng(0), start(tiny, Task(40, 8))
    swing, covariate = (random.normal(0, 30, shape) for shape in ((2, 40), (2, 1, 48)))
    covariate = covariate[..., :40] if kind == "past" else covariate
    high, higher = (
        adapter.predict(batch_of(level + swing, **{kind: level + covariate})).point - level
        for level in (1e6, 1e12)
    )
    np.testing.assert_allclose(higher, high, rtol=0, atol=0.01)
    assert np.abs(adapter.predict(batch_of(1e6 + swing)).point - 1e6 - high).max() > 0.1


def test_it_reads_all_that_the_library_takes_and_says_that_the_library_ran(tiny):
    adapter = start(tiny, Task(None, 8))
    assert (adapter.lookback, adapter.resolved_params) == (15360, {"implementation": "library"})


def test_a_config_may_leave_a_setting_to_the_librarys_default(tiny):
    batch = batch_of(np.random.default_rng(0).lognormal(size=(2, 40)))
    expected = start(tiny, Task(40, 8)).predict(batch)
    config = json.loads((tiny / "config.json").read_text())
    del config["quantiles"]
    (tiny / "config.json").write_text(json.dumps(config))
    np.testing.assert_array_equal(start(tiny, Task(40, 8)).predict(batch).point, expected.point)


def test_other_quantiles_are_unsupported(tiny):
    with pytest.raises(Unsupported, match=r"not \[0.25\]"):
        start(tiny, Task(40, 8, quantile_levels=(0.25,)))


def test_a_checkpoint_of_another_kind_is_refused_and_not_run_on_random_weights(tiny):
    save_file({"weight": torch.ones(2)}, tiny / "model.safetensors")
    with pytest.raises(ParameterError, match="as TimesFM 3: it lacks"):
        start(tiny, Task(40, 8))


def test_a_folder_without_weights_is_refused(tmp_path):
    with pytest.raises(ParameterError, match=r"as TimesFM 3.*model\.safetensors"):
        start(tmp_path, Task(40, 8))
