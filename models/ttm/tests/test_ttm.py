import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny_checkpoint
import torch
from fast_mixer import FastMixer
from safetensors.torch import load_file, save_file
from tsfm_public.toolkit.time_series_preprocessor import DEFAULT_FREQUENCY_MAPPING
from ttm_adapter import TinyTimeMixer

from netts_protocol import Batch, ParameterError, Setup, Task
from netts_protocol.manifest import read_manifest
from netts_protocol.padding import join_similar

MAIN = "d6a79570cac0f33d526601cd3a0fc7c80a8f9a2f"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return tiny_checkpoint.save(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def pretrained():
    if "NETTS_WEIGHTS_TTM_512" not in os.environ:
        pytest.skip("needs scripts/in_family.py ttm --weights ttm-512")
    return os.environ["NETTS_WEIGHTS_TTM_512"]


def start(folder, horizon=24, step=3600, implementation="fast"):
    params = {"implementation": implementation, "lookback": 0}
    return TinyTimeMixer(Setup(Task(None, horizon, 24, step), None, params, str(folder), threads=2))


def batch_of(values):
    keys, times = np.arange(len(values)), np.zeros(values.shape, "M8[us]")
    return Batch(keys, keys, values, times, times[:, :0])


def predict(folder, values, *settings, **named):
    return start(folder, *settings, **named).predict(batch_of(values)).point


def traffic(count, length):
    noise = np.random.default_rng(0).lognormal(0, 0.3, (count, length))
    return 1e6 * (2 + np.sin(np.arange(length) * np.pi / 12)) * noise


def assert_same(ours, theirs, contexts):
    scale = np.nanstd(contexts, axis=1, keepdims=True)
    np.testing.assert_allclose(ours / scale, np.array(theirs) / scale, rtol=0, atol=1e-5)


def assert_like_library(folder, values, horizon=24, step=3600):
    """The library gets each window alone."""
    library = start(folder, horizon, step, "library")
    assert library.resolved_params == {"implementation": "library"}
    theirs = [library.predict(batch_of(row[None])).point[0] for row in values]
    assert_same(predict(folder, values, horizon, step), theirs, values)


@pytest.mark.parametrize("weights", ["tiny", "pretrained"])
@pytest.mark.parametrize(("context", "horizon"), [(168, 24), (288, 144), (1008, 144), (8, 200)])
def test_equals_the_library_when_padded_cropped_and_rolled(request, weights, context, horizon):
    assert_like_library(request.getfixturevalue(weights), traffic(3, context), horizon)


def test_equals_the_library_when_a_round_is_longer_than_the_context(tmp_path):
    folder = tiny_checkpoint.save(tmp_path, prediction_length=200)
    assert_like_library(folder, traffic(2, 168), 450)


def test_equals_the_library_on_raw_values_when_nothing_is_padded(pretrained):
    values, library = traffic(3, 512), start(pretrained, implementation="library").mixer
    raw = library(torch.from_numpy(values).float(), torch.zeros(3, dtype=int)).detach()
    assert_same(predict(pretrained, values), raw.numpy(), values)


@pytest.mark.parametrize(
    ("fast", "changes"),
    [
        (True, {"resolution_prefix_tuning": False}),
        (True, {"adaptive_patching_levels": 0, "num_layers": 2}),
        (True, {"adaptive_patching_levels": 4}),
        (True, {"decoder_d_model": 16, "decoder_adaptive_patching_levels": 2}),
        (True, {"context_length": 190, "loss": "mae", "expansion_factor": 3}),
        (False, {"patch_length": 100, "patch_stride": 100, "resolution_prefix_tuning": False}),
        (False, {"gate_mode": "sigmoid"}),
        (False, {"scaling": None}),
        (False, {"prediction_filter_length": 10}),
        (False, {"decoder_raw_residual": True}),
        (False, {"use_positional_encoding": True}),
        (False, {"multi_quantile_head": True, "register_tokens": 2}),
        (False, {"architecture": "TinyTimeMixerForDecomposedPrediction"}),
    ],
    ids=str,
)
def test_every_variant_equals_the_library(tmp_path, fast, changes):
    adapter = start(tiny_checkpoint.save(tmp_path, **changes))
    assert isinstance(adapter.mixer, FastMixer) == fast
    assert hasattr(adapter, "resolved_params") != fast
    assert_like_library(tmp_path, traffic(2, 168))


@pytest.mark.parametrize(
    "name", ["architectures", "num_patches", "d_model", "decoder_d_model", "norm_eps"]
)
def test_a_config_may_leave_a_setting_to_the_librarys_default(tmp_path, name):
    folder, values = tiny_checkpoint.save(tmp_path), traffic(2, 168)
    expected, config = predict(folder, values), json.loads((folder / "config.json").read_text())
    del config[name]
    (folder / "config.json").write_text(json.dumps(config))
    assert_same(predict(folder, values), expected, values)


@pytest.mark.parametrize(
    ("step", "name"), [(600, "10min"), (3600, "h"), (86400, "D"), (7, "oov"), (None, "oov")]
)
def test_the_frequency_token_follows_the_step(tiny, step, name):
    values = traffic(1, 180)
    assert start(tiny, step=step).token == DEFAULT_FREQUENCY_MAPPING[name]
    assert_like_library(tiny, values, step=step)
    by_minutes = predict(tiny, values, step=60)
    assert np.abs(predict(tiny, values, step=step) - by_minutes).max() > 1e-3 * values.std()


def test_a_frequency_that_the_checkpoint_never_saw_is_unknown(tmp_path):
    folder, values = tiny_checkpoint.save(tmp_path, frequency_token_vocab_size=8), traffic(1, 180)
    assert_same(predict(folder, values, step=86400), predict(folder, values, step=None), values)


def test_missing_values_are_masked(tiny):
    values = traffic(3, 168)
    values[0, :40] = values[1, -5:] = values[2] = np.nan
    assert_like_library(tiny, values[:2])
    assert np.isfinite(predict(tiny, values)).all()


def test_contexts_of_all_lengths_are_forecast_together_as_alone(tiny):
    adapter, batches = start(tiny), [batch_of(traffic(1, length)) for length in (5, 77, 180)]
    assert adapter.lookback == 180
    (joined,) = join_similar(batches, adapter.length_block)
    alone = np.vstack([adapter.predict(batch).point for batch in batches])
    assert_same(adapter.predict(joined).point, alone, joined.values)


def test_a_window_is_forecast_alike_alone_and_among_hundreds(tiny):
    values = traffic(300, 168)
    alone = np.vstack([predict(tiny, values[[row]]) for row in (0, 151, 299)])
    assert_same(predict(tiny, values)[[0, 151, 299]], alone, values[[0, 151, 299]])


@pytest.mark.parametrize(("context", "share_missed"), [(512, 0.1), (168, 0.75)])
def test_extreme_series_get_sensible_forecasts(pretrained, context, share_missed):
    """Padding damps a wave, but the forecast must stay well ahead of a flat line."""
    steps = np.arange(context + 24)
    wave = np.sin(steps * np.pi / 12)
    flat = np.outer([0, 0.1, 1e12], np.ones_like(steps))
    series = np.array([*flat, 1e12 + 50 * wave, 1e12 + 1e11 * wave, 1e9 * (steps == 90)])
    errors = np.abs(predict(pretrained, series[:, :context]) - series[:, context:]).mean(axis=1)
    missed = share_missed * np.abs(wave).mean()
    assert (errors < [0.01, 0.01, 0.01, 50 * missed, 1e11 * missed, 5e7]).all(), errors


def test_the_fast_implementation_starts_without_transformers(tiny):
    code = (
        "import sys, ttm_adapter, netts_protocol as p;"
        "params = {'implementation': 'fast', 'lookback': 0};"
        "ttm_adapter.TinyTimeMixer(p.Setup(p.Task(168, 24), None, params, sys.argv[1]));"
        "assert 'transformers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tiny], check=True)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (json.dumps({"architectures": ["Chronos2Model"]}), "it holds Chronos2Model"),
        (json.dumps({"d_model": 64}), "cannot be used"),
        ("[]", "cannot be used"),
        ("", "cannot be used"),
    ],
)
def test_a_checkpoint_of_another_kind_is_refused(tmp_path, config, cause):
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(ParameterError, match=cause):
        start(tmp_path)


@pytest.mark.parametrize("changes", [{}, {"gate_mode": "sigmoid"}], ids=["fast", "library"])
def test_missing_weights_are_refused(tmp_path, changes):
    path = tiny_checkpoint.save(tmp_path, **changes) / "model.safetensors"
    tensors = load_file(path)
    del tensors["head.base_forecast_block.bias"]
    save_file(tensors, path)
    with pytest.raises(ParameterError, match=r"it lacks 'head\.base_forecast_block\.bias'"):
        start(tmp_path)


def test_a_checkpoint_that_mixes_channels_is_refused(tmp_path):
    tiny_checkpoint.save(tmp_path, num_input_channels=3, decoder_mode="mix_channel")
    with pytest.raises(ParameterError, match="single-channel"):
        start(tmp_path)


@pytest.mark.parametrize(
    ("context", "horizon", "revision"),
    [
        (168, 24, "180-60-ft-l1-r2.1"),
        (288, 144, "512-192-ft-r2"),
        (744, 168, "1024-192-ft-r2"),
        (1008, 144, "1024-192-ft-r2"),
        (48, 12, MAIN),
        (None, 96, MAIN),
        (168, 97, "512-192-r2"),
        (512, 336, "512-336-r2"),
        (96, 1000, "512-720-r2"),
    ],
)
def test_the_table_has_a_checkpoint_for_every_shape(context, horizon, revision):
    options = read_manifest(Path(__file__).parents[1]).models["ttm"].weights
    assert next(o.revision for o in options if o.suits(context, horizon)) == revision
