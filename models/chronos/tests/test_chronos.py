import json
import os
import subprocess
import sys

import chronos_adapters
import chronos_library
import numpy as np
import pytest
import tiny_checkpoint
from safetensors.torch import load_file, save_file

from netts_protocol import Batch, ParameterError, Setup, Task, Unsupported
from netts_protocol.padding import join_similar
from netts_protocol.toolkit import torch_passes

pytestmark = pytest.mark.filterwarnings("ignore:We recommend keeping prediction length")
MODELS = {
    "chronos": chronos_adapters.Chronos2,
    "chronos-3": chronos_adapters.Chronos3,
    "chronos-bolt": chronos_adapters.ChronosBolt,
}
IMPLEMENTATIONS = ["fast", "library"]


@pytest.fixture
def tiny(tmp_path):
    return lambda model, *shape, **sizes: tiny_checkpoint.save(tmp_path, model, *shape, **sizes)


def published(model):
    variable = f"NETTS_WEIGHTS_{model.upper().replace('-', '_')}"
    return os.environ.get(variable) or pytest.skip(f"${variable} does not name the weights")


def traffic(*shape, seed=0):
    daily = 2 + np.sin(np.arange(shape[-1]) * 2 * np.pi / 24)
    return 1e6 * daily * np.random.default_rng(seed).lognormal(sigma=0.3, size=shape)


def start(model, folder, horizon, implementation="fast", lookback=0, context=None, **task):
    params = {"implementation": implementation, "lookback": lookback}
    return MODELS[model](
        Setup(Task(context, horizon, **task), model, params, str(folder), threads=2)
    )


def batch_of(values, **covariates):
    keys, times = np.arange(len(values)), np.zeros((len(values), values.shape[-1]), "M8[us]")
    return Batch(keys, keys, values, times, times[:, :0], **covariates)


def predict(adapter, values, **covariates):
    return adapter.predict(batch_of(values, **covariates))


def assert_like_library(forecast, model, folder, values, **covariates):
    """The library gets each window alone, so any sharing between ours shows too."""
    library = start(model, folder, forecast.point.shape[-1], "library")
    for row, window in enumerate(values):
        expected = library.predict(batch_of(values, **covariates).part(slice(row, row + 1)))
        # Beside a spike of 1e9 the library differs from itself by some units, with the batch size.
        rounding = np.spacing(np.float32(np.nan_to_num(window).max()))
        close = {"rtol": 0, "atol": 1e-5 * max(np.abs(expected.quantiles).max(), 1) + rounding}
        np.testing.assert_allclose(forecast.quantiles[row], expected.quantiles[0], **close)
        np.testing.assert_allclose(forecast.point[row], expected.point[0], **close)


def drop_setting(folder, name):
    config = json.loads((folder / "config.json").read_text())
    del (config if name in config else config["chronos_config"])[name]
    (folder / "config.json").write_text(json.dumps(config))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("context", "horizon"), [(1, 1), (5, 19), (64, 8), (37, 48), (150, 11), (30, 49)]
)
def test_any_shape_is_forecast_as_the_library_does(tiny, model, context, horizon):
    folder, values = tiny(model), traffic(3, context)
    assert_like_library(predict(start(model, folder, horizon), values), model, folder, values)


@pytest.mark.parametrize(
    ("fast", "shape", "sizes"),
    [
        (True, {"use_arcsinh": False, "time_encoding_scale": 50}, {}),
        (True, {}, {"rope_theta": 30.0, "layer_norm_epsilon": 0.1, "num_layers": 1}),
        (False, {}, {"feed_forward_proj": "gelu"}),
    ],
)
def test_other_builds_of_chronos_2_are_forecast_as_the_library_does(tiny, fast, shape, sizes):
    folder, values = tiny("chronos", shape, **sizes), traffic(2, 43)
    adapter = start("chronos", folder, 9)
    assert bool(adapter.fast) == fast
    assert_like_library(predict(adapter, values), "chronos", folder, values)


@pytest.mark.parametrize(
    "name",
    [
        "architectures",
        "feed_forward_proj",
        "layer_norm_epsilon",
        "rope_theta",
        "max_output_patches",
        "time_encoding_scale",
        "use_arcsinh",
    ],
)
def test_a_config_may_leave_a_setting_to_the_librarys_default(tiny, name):
    folder, values = tiny("chronos"), traffic(2, 43)
    drop_setting(folder, name)
    assert_like_library(predict(start("chronos", folder, 8), values), "chronos", folder, values)


@pytest.mark.parametrize("name", ["d_kv", "num_layers", "use_reg_token", "context_length"])
def test_a_config_that_lacks_a_setting_which_its_weights_need_is_refused(tiny, name):
    folder = tiny("chronos")
    drop_setting(folder, name)
    with pytest.raises(ParameterError, match="Set checkpoint to"):
        start("chronos", folder, 8)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("chronos", {"implementation": "library"}),
        ("chronos", {"horizon": 49}),
        ("chronos", {"channels": 2}),
        ("chronos-3", {}),
        ("chronos-bolt", {}),
    ],
)
def test_the_library_is_recorded_where_it_runs(tiny, model, options):
    adapter = start(model, tiny(model), **{"horizon": 8} | options)
    assert adapter.resolved_params == {"implementation": "library"}
    assert adapter.fast is None


def test_the_fast_implementation_leaves_only_covariates_to_the_library(tiny):
    adapter, values = start("chronos", tiny("chronos"), 8), traffic(2, 40)
    values[0, 5:30] = np.nan
    predict(adapter, values)
    assert "library" not in vars(adapter)
    assert adapter.resolved_params == {"implementation_with_covariates": "library"}


def test_an_unknown_implementation_is_refused(tiny):
    with pytest.raises(ParameterError, match="Use fast or library"):
        start("chronos", tiny("chronos"), 8, "quick")


@pytest.mark.parametrize(
    ("options", "lookback"),
    [
        ({}, 2000),
        ({"usual_lookback": 96}, 512),
        ({"usual_lookback": 1008}, 1008),
        ({"usual_lookback": 96, "lookback": 700}, 700),
        ({"lookback": 5000}, 2000),
        ({"context": 1008}, 1008),
        ({"context": 5000}, 2000),
    ],
)
def test_the_lookback_is_what_the_network_reads(tiny, options, lookback):
    folder = tiny("chronos", {"context_length": 2000})
    assert start("chronos", folder, 8, **options).lookback == lookback


@pytest.mark.parametrize("model", MODELS)
def test_contexts_of_similar_lengths_are_forecast_together_as_alone(tiny, model):
    adapter = start(model, tiny(model), 10)
    batches = [batch_of(traffic(1, length)) for length in (33, 37, 40)]
    (joined,) = join_similar(batches, adapter.length_block)
    alone = np.vstack([adapter.predict(batch).quantiles for batch in batches])
    np.testing.assert_allclose(adapter.predict(joined).quantiles, alone, rtol=0, atol=50)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("implementation", IMPLEMENTATIONS)
def test_a_swing_is_forecast_alike_on_any_high_level(tiny, model, implementation):
    adapter, swing = start(model, tiny(model), 10, implementation), traffic(2, 40) / 3e4
    high, higher = (predict(adapter, level + swing).quantiles - level for level in (1e6, 1e12))
    np.testing.assert_allclose(higher, high, rtol=0, atol=0.01)
    assert np.ptp(higher) > 10


@pytest.mark.parametrize("model", MODELS)
def test_repeats_and_gaps_keep_their_places_across_passes(tiny, monkeypatch, model):
    monkeypatch.setitem(torch_passes._TOKENS, "cpu", 20)
    monkeypatch.setattr(torch_passes, "_FEWEST_TOKENS", 1)
    monkeypatch.setattr(chronos_library, "_WINDOWS", 2)
    folder, values = tiny(model), traffic(11, 40)
    values[[1, 7]], values[8] = 0, values[0]
    values[2, :17] = values[4, -3:] = values[9] = np.nan
    forecast = predict(start(model, folder, 10), values)
    assert np.isfinite(forecast.quantiles).all()
    assert_like_library(forecast, model, folder, values)


@pytest.mark.parametrize("model", ["chronos", "chronos-3"])
@pytest.mark.parametrize(("pasts", "futures"), [(2, 0), (0, 1), (1, 2)])
def test_covariates_reach_their_own_window_only(tiny, model, pasts, futures):
    folder, values, covariates = tiny(model), traffic(3, 40), {}
    if pasts:
        covariates["past_covariates"] = traffic(3, pasts, 40, seed=1)
    if futures:
        covariates["future_covariates"] = traffic(3, futures, 50, seed=2)
    adapter = start(model, folder, 10)
    forecast = predict(adapter, values, **covariates)
    assert_like_library(forecast, model, folder, values, **covariates)

    for array in covariates.values():
        array[0, -1, -10:] *= 5
        changed = predict(adapter, values, **covariates)
        moved = np.abs(changed.point - forecast.point).max(axis=1) > 100
        assert moved.tolist() == [True, False, False]
        forecast = changed


def test_a_covariates_swing_counts_alike_on_any_high_level(tiny):
    adapter, swing = start("chronos", tiny("chronos"), 10), traffic(2, 1, 50, seed=1) / 3e4
    high, higher = (
        predict(adapter, traffic(2, 40), future_covariates=level + swing).point
        for level in (1e6, 1e12)
    )
    np.testing.assert_allclose(higher, high, rtol=1e-5)


@pytest.mark.parametrize("implementation", IMPLEMENTATIONS)
def test_quantiles_come_at_the_levels_asked_for(tiny, implementation):
    folder, values = tiny("chronos"), traffic(2, 40)
    deciles = predict(start("chronos", folder, 8, implementation), values)
    some = predict(start("chronos", folder, 8, implementation, quantile_levels=(0.2, 0.9)), values)
    np.testing.assert_array_equal(some.quantiles, deciles.quantiles[:, [1, 8]])
    np.testing.assert_array_equal(some.point, deciles.quantiles[:, 4])
    with pytest.raises(Unsupported, match=r"not \[0.25\]"):
        start("chronos", folder, 8, implementation, quantile_levels=(0.25, 0.9))


@pytest.mark.parametrize("implementation", IMPLEMENTATIONS)
def test_missing_weights_are_refused(tiny, implementation):
    path = tiny("chronos") / "model.safetensors"
    tensors = load_file(path)
    del tensors["encoder.final_layer_norm.weight"]
    save_file(tensors, path)
    with pytest.raises(ParameterError, match=r"it lacks 'encoder\.final_layer_norm\.weight'"):
        start("chronos", path.parent, 8, implementation)


def test_a_build_that_the_library_cannot_run_is_refused(tiny):
    with pytest.raises(ParameterError, match="only with use_reg_token"):
        start("chronos", tiny("chronos", {"use_reg_token": False}), 8)


def test_a_checkpoint_of_another_kind_is_refused(tiny):
    with pytest.raises(ParameterError, match=r"as Chronos2Model.*ChronosBolt"):
        start("chronos", tiny("chronos-bolt"), 8)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
@pytest.mark.parametrize("content", [None, "[]", "{}", "nonsense"])
def test_a_damaged_checkpoint_is_refused(tiny, name, content):
    path = tiny("chronos") / name
    path.unlink()
    if content:
        path.write_text(content)
    with pytest.raises(ParameterError, match="Set checkpoint to"):
        start("chronos", path.parent, 8)


def test_chronos_2_starts_without_the_slow_imports(tiny):
    script = (
        "import sys, chronos_adapters, netts_protocol as p;"
        "params = {'implementation': 'fast', 'lookback': 0};"
        "chronos_adapters.Chronos2(p.Setup(p.Task(40, 8), None, params, sys.argv[1]));"
        "print(sorted({'transformers', 'pandas', 'sympy'} & sys.modules.keys()))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tiny("chronos")], text=True)
    assert loaded.strip() == "[]"


@pytest.mark.parametrize("model", ["chronos", "chronos-bolt"])
def test_the_published_weights_on_hard_series(model):
    wave = np.sin(np.arange(192) * 2 * np.pi / 24)
    values = np.stack([*traffic(2, 168), *np.zeros((3, 168)), 1e12 + 100 * wave[:168]])
    values[1] *= 1e6
    values[3], values[4, 100] = 7, 1e9
    forecast = predict(start(model, published(model), 24), values)
    assert_like_library(forecast, model, published(model), values)
    np.testing.assert_allclose(forecast.point[2:4], values[2:4, :24], atol=1e-3)
    np.testing.assert_allclose(forecast.point[5], 1e12 + 100 * wave[168:], rtol=0, atol=15)
    assert (np.diff(forecast.quantiles[0].mean(axis=1)) > 0).all()


def test_chronos_2_takes_a_windows_channels_together(tiny):
    folder, values = tiny("chronos"), traffic(2, 3, 40)
    adapter = start("chronos", folder, 10)
    together = predict(adapter, values)
    assert_like_library(together, "chronos", folder, values)
    assert np.abs(together.point[0] - predict(adapter, values[0]).point).max() > 1e-4 * values.max()
