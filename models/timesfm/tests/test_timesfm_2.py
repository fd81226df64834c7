import os
from dataclasses import replace

import numpy as np
import pytest
import timesfm_2
import torch
from safetensors.torch import save_file
from timesfm import ForecastConfig, TimesFM_2p5_200M_torch
from timesfm.timesfm_2p5.timesfm_2p5_torch import TimesFM_2p5_200M_torch_module as Module

from netts_protocol import Batch, ParameterError, Setup, Task, Unsupported
from netts_protocol.messages import DECILES
from netts_protocol.toolkit import torch_passes


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A random checkpoint. The library has its sizes in code, so they are shrunk there."""
    full, width = Module.config, 32
    layer = replace(
        full.stacked_transformers.transformer, model_dims=width, hidden_dims=24, num_heads=2
    )
    narrow = {"input_dims": width, "hidden_dims": 24}
    config = replace(
        full,
        tokenizer=replace(full.tokenizer, hidden_dims=24, output_dims=width),
        stacked_transformers=replace(full.stacked_transformers, num_layers=3, transformer=layer),
        output_projection_point=replace(full.output_projection_point, **narrow),
        output_projection_quantiles=replace(full.output_projection_quantiles, **narrow),
    )
    monkeypatch.setattr(Module, "config", config)
    torch.manual_seed(0)
    network = Module()
    for parameter in network.parameters():
        if parameter.ndim == 1:
            parameter.data.uniform_(0.3, 0.9)
    save_file(network.state_dict(), tmp_path / "model.safetensors")
    return tmp_path


def traffic(*shape):
    daily = 2 + np.sin(np.arange(shape[-1]) * 2 * np.pi / 24)
    return 1e6 * daily * np.random.default_rng(0).lognormal(sigma=0.3, size=shape)


def predict(folder, values, horizon, levels=DECILES):
    task = Task(None, horizon, quantile_levels=levels)
    adapter = timesfm_2.TimesFM2(Setup(task, weights=str(folder), threads=2))
    keys, no_times = np.arange(len(values)), np.empty(0, "datetime64[us]")
    return adapter.predict(Batch(keys, keys, values, no_times, no_times))


def assert_like_library(folder, values, horizon, max_context=1024):
    forecast = predict(folder, values, horizon)
    library = TimesFM_2p5_200M_torch(torch_compile=False)
    library.load_checkpoint(str(folder))
    options = ForecastConfig(
        max_context=max_context,
        max_horizon=horizon + -horizon % 128,
        per_core_batch_size=len(values),
        normalize_inputs=True,
        use_continuous_quantile_head=horizon <= 1024,
        fix_quantile_crossing=True,
    )
    library.compile(options)
    points, quantiles = library.forecast(horizon, list(values))
    peaks = np.maximum(np.nanmax(np.abs(values), axis=1, keepdims=True), 1)
    assert np.abs((forecast.point - points) / peaks).max() < 1e-5
    assert np.abs((forecast.quantiles - quantiles[..., 1:].mT) / peaks[..., None]).max() < 1e-5
    return forecast


@pytest.mark.parametrize(
    ("context", "horizon"),
    [(1, 1), (5, 19), (64, 128), (37, 129), (168, 300), (40, 1024), (40, 1025), (1100, 7)],
)
def test_any_shape_is_forecast_as_the_library_does(tiny, context, horizon):
    values = traffic(3, context)
    values[1] -= 2e6
    assert_like_library(tiny, values, horizon, max(1024, context))


def test_a_context_past_the_limit_loses_its_start(tiny):
    assert_like_library(tiny, traffic(1, 17000), 24, max_context=16384 - 128)


def test_repeats_and_gaps_keep_their_places_across_passes(tiny, monkeypatch):
    monkeypatch.setitem(torch_passes._TOKENS, "cpu", 20)
    monkeypatch.setattr(torch_passes, "_FEWEST_TOKENS", 1)
    values = traffic(11, 70)
    values[[1, 7]], values[8] = 0, values[0]
    values[2, :45] = values[4, -3:] = values[9, 20:30] = np.nan
    assert_like_library(tiny, values, 10)


def test_patches_beside_a_huge_spike_count_as_flat_just_where_they_do_in_the_library(tiny):
    values = traffic(12, 168) * np.geomspace(1e-3, 1, 12)[:, None]
    values[:, -1] = 1e12
    assert_like_library(tiny, values, 24)


def test_a_context_with_no_value_is_forecast_as_zero(tiny):
    assert (predict(tiny, np.full((1, 40), np.nan), 8).quantiles == 0).all()


def test_quantiles_come_at_the_levels_asked_for(tiny):
    values = traffic(2, 40)
    deciles = predict(tiny, values, 8).quantiles
    assert (predict(tiny, values, 8, (0.2, 0.9)).quantiles == deciles[:, [1, 8]]).all()
    with pytest.raises(Unsupported, match=r"\[0.25\]"):
        predict(tiny, values, 8, (0.25, 0.9))


def test_a_horizon_past_the_limit_is_unsupported(tiny):
    with pytest.raises(Unsupported, match="at most 15360 steps"):
        predict(tiny, traffic(1, 40), 15361)


@pytest.mark.parametrize("damage", ["absent", "garbled", "foreign"])
def test_a_checkpoint_of_another_kind_is_refused(tmp_path, damage):
    if damage == "garbled":
        (tmp_path / "model.safetensors").write_text("nonsense")
    if damage == "foreign":
        save_file({"weight": torch.ones(2)}, tmp_path / "model.safetensors")
    with pytest.raises(ParameterError, match=r"not TimesFM 2\.5.*Set checkpoint"):
        predict(tmp_path, traffic(1, 40), 8)


@pytest.mark.skipif(
    "NETTS_WEIGHTS_TIMESFM" not in os.environ,
    reason="$NETTS_WEIGHTS_TIMESFM does not name the weights",
)
def test_the_published_weights_on_hard_series():
    wave = np.sin(np.arange(192) * 2 * np.pi / 24)
    values = np.stack([*traffic(2, 168), *np.zeros((3, 168)), 1e6 + 100 * wave[:168]])
    values[1] *= 1e6
    values[3], values[4, 100] = 7, 1e9
    forecast = assert_like_library(os.environ["NETTS_WEIGHTS_TIMESFM"], values, 24)
    np.testing.assert_allclose(forecast.point[2:4], values[2:4, :24], atol=1e-3)
    np.testing.assert_allclose(forecast.point[5], 1e6 + 100 * wave[168:], rtol=0, atol=15)
