import os
from dataclasses import replace

import numpy as np
import pytest
import timesfm_2
import timesfm_library
import torch
from safetensors.torch import save_file
from timesfm.timesfm_2p5.timesfm_2p5_torch import TimesFM_2p5_200M_torch_module as Module

from netts_protocol import Batch, ParameterError, Setup, Task, Unsupported
from netts_protocol.messages import DECILES
from netts_protocol.padding import join_similar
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


def start(folder, horizon, implementation="fast", **task):
    params = {"implementation": implementation, "lookback": 0}
    return timesfm_2.TimesFM2(
        Setup(Task(None, horizon, **task), None, params, str(folder), threads=2)
    )


def batch_of(values):
    keys, times = np.arange(len(values)), np.zeros(values.shape, "M8[us]")
    return Batch(keys, keys, values, times, times[:, :0])


def predict(folder, values, horizon, levels=DECILES, implementation="fast"):
    return start(folder, horizon, implementation, quantile_levels=levels).predict(batch_of(values))


def assert_like_library(folder, values, horizon):
    ours = predict(folder, values, horizon)
    theirs = predict(folder, values, horizon, implementation="library")
    peaks = np.maximum(np.nanmax(np.abs(values), axis=1, keepdims=True), 1)
    assert np.abs((ours.point - theirs.point) / peaks).max() < 1e-5
    assert np.abs((ours.quantiles - theirs.quantiles) / peaks[..., None]).max() < 1e-5
    return ours


def test_the_parameter_chooses_the_implementation(tiny):
    assert isinstance(start(tiny, 8, "library").network, timesfm_library.LibraryCall)
    assert not isinstance(start(tiny, 8).network, timesfm_library.LibraryCall)


@pytest.mark.parametrize(
    ("context", "horizon"),
    [(1, 1), (5, 19), (64, 128), (37, 129), (168, 300), (40, 1024), (40, 1025), (1100, 7)],
)
def test_any_shape_is_forecast_as_the_library_does(tiny, context, horizon):
    values = traffic(3, context)
    values[1] -= 2e6
    assert_like_library(tiny, values, horizon)


def test_a_context_past_the_limit_loses_its_start(tiny):
    values = traffic(1, 17000)
    assert start(tiny, 24).lookback == 16384 - 128
    cropped = predict(tiny, values[:, -(16384 - 128) :], 24)
    np.testing.assert_array_equal(assert_like_library(tiny, values, 24).point, cropped.point)


@pytest.mark.parametrize("implementation", ["fast", "library"])
def test_contexts_of_similar_lengths_are_forecast_together_as_alone(tiny, implementation):
    adapter = start(tiny, 10, implementation)
    batches = [batch_of(traffic(1, length)) for length in (33, 50, 64)]
    (joined,) = join_similar(batches, adapter.length_block)
    alone = np.vstack([adapter.predict(batch).quantiles for batch in batches])
    np.testing.assert_allclose(adapter.predict(joined).quantiles, alone, rtol=0, atol=50)


@pytest.mark.parametrize("implementation", ["fast", "library"])
def test_a_swing_is_forecast_alike_on_any_high_level(tiny, implementation):
    adapter, swing = start(tiny, 10, implementation), traffic(2, 40) / 3e4
    high, higher = (adapter.predict(batch_of(x + swing)).quantiles - x for x in (1e6, 1e12))
    np.testing.assert_allclose(higher, high, rtol=0, atol=0.01)
    assert np.ptp(higher) > 10


def test_repeats_and_gaps_keep_their_places_across_passes(tiny, monkeypatch):
    monkeypatch.setitem(torch_passes._TOKENS, "cpu", 20)
    monkeypatch.setattr(torch_passes, "_FEWEST_TOKENS", 1)
    monkeypatch.setattr(timesfm_library, "_STEPS_A_PASS", 4 * 1024)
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


@pytest.mark.parametrize("implementation", ["fast", "library"])
@pytest.mark.parametrize("damage", ["absent", "garbled", "foreign"])
def test_a_checkpoint_of_another_kind_is_refused(tiny, tmp_path, damage, implementation):
    (tmp_path / "model.safetensors").unlink()
    if damage == "garbled":
        (tmp_path / "model.safetensors").write_text("nonsense")
    if damage == "foreign":
        save_file({"weight": torch.ones(2)}, tmp_path / "model.safetensors")
    with pytest.raises(ParameterError, match=r"as TimesFM 2\.5.*Set checkpoint"):
        start(tmp_path, 8, implementation)


@pytest.mark.skipif(
    "NETTS_WEIGHTS_TIMESFM" not in os.environ,
    reason="$NETTS_WEIGHTS_TIMESFM does not name the weights",
)
def test_the_published_weights_on_hard_series():
    wave = np.sin(np.arange(192) * 2 * np.pi / 24)
    values = np.stack([*traffic(2, 168), *np.zeros((3, 168)), 1e12 + 100 * wave[:168]])
    values[1] *= 1e6
    values[3], values[4, 100] = 7, 1e9
    forecast = assert_like_library(os.environ["NETTS_WEIGHTS_TIMESFM"], values, 24)
    np.testing.assert_allclose(forecast.point[2:4], values[2:4, :24], atol=1e-3)
    np.testing.assert_allclose(forecast.point[5], 1e12 + 100 * wave[168:], rtol=0, atol=15)
