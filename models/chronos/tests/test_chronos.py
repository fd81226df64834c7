import os
import subprocess
import sys

import chronos_adapters
import numpy as np
import pytest
import tiny_checkpoint
import torch
from chronos import Chronos2Pipeline, Chronos3Pipeline, ChronosBoltPipeline

from netts_protocol import Batch, ParameterError, Setup, Task, Unsupported
from netts_protocol.messages import DECILES
from netts_protocol.toolkit import torch_passes

pytestmark = pytest.mark.filterwarnings("ignore:We recommend keeping prediction length")
MODELS = {
    "chronos": (chronos_adapters.Chronos2, Chronos2Pipeline),
    "chronos-3": (chronos_adapters.Chronos3, Chronos3Pipeline),
    "chronos-bolt": (chronos_adapters.ChronosBolt, ChronosBoltPipeline),
}


@pytest.fixture
def tiny(tmp_path):
    return lambda model, *shape, **sizes: tiny_checkpoint.save(tmp_path, model, *shape, **sizes)


def published(model):
    variable = f"NETTS_WEIGHTS_{model.upper().replace('-', '_')}"
    return os.environ.get(variable) or pytest.skip(f"${variable} does not name the weights")


def traffic(*shape, seed=0):
    daily = 2 + np.sin(np.arange(shape[-1]) * 2 * np.pi / 24)
    return 1e6 * daily * np.random.default_rng(seed).lognormal(sigma=0.3, size=shape)


def start(model, folder, horizon, levels=DECILES):
    task = Task(None, horizon, quantile_levels=levels)
    return MODELS[model][0](Setup(task, weights=str(folder), threads=2))


def predict(adapter, values, **covariates):
    keys, no_times = np.arange(len(values)), np.empty(0, "datetime64[us]")
    return adapter.predict(Batch(keys, keys, values, no_times, no_times, **covariates))


def assert_like_library(forecast, model, folder, windows, levels=DECILES):
    """The library gets each window alone, so any sharing between ours shows too."""
    pipeline = MODELS[model][1].from_pretrained(folder)
    for window, point, quantiles in zip(windows, forecast.point, forecast.quantiles, strict=True):
        # Beside a spike of 1e9 the library differs from itself by some units, with the batch size.
        target = window["target"] if isinstance(window, dict) else window
        rounding = np.spacing(np.float32(np.nan_to_num(target).max()))
        window = window if isinstance(window, dict) else torch.tensor(window)
        deciles, median = pipeline.predict_quantiles([window], len(point), list(levels))
        expected = deciles[0].reshape(len(point), -1).T.numpy()
        tolerance = 1e-5 * max(np.abs(expected).max(), 1) + rounding
        np.testing.assert_allclose(quantiles, expected, rtol=0, atol=tolerance)
        np.testing.assert_allclose(point, median[0].flatten(), rtol=0, atol=tolerance)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("context", "horizon"), [(1, 1), (5, 19), (64, 8), (37, 48), (150, 11), (30, 49)]
)
def test_any_shape_is_forecast_as_the_library_does(tiny, model, context, horizon):
    folder, values = tiny(model), traffic(3, context)
    assert_like_library(predict(start(model, folder, horizon), values), model, folder, values)


@pytest.mark.parametrize(
    ("shape", "sizes"),
    [
        ({"use_arcsinh": False, "time_encoding_scale": 50}, {}),
        ({}, {"rope_theta": 30.0, "layer_norm_epsilon": 0.1, "num_layers": 1}),
        ({}, {"feed_forward_proj": "gelu"}),
    ],
)
def test_other_builds_of_chronos_2_are_forecast_as_the_library_does(tiny, shape, sizes):
    folder, values = tiny("chronos", shape, **sizes), traffic(2, 43)
    assert_like_library(predict(start("chronos", folder, 9), values), "chronos", folder, values)


@pytest.mark.parametrize("model", MODELS)
def test_repeats_and_gaps_keep_their_places_across_passes(tiny, monkeypatch, model):
    monkeypatch.setitem(torch_passes._TOKENS, "cpu", 20)
    monkeypatch.setattr(torch_passes, "_FEWEST_TOKENS", 1)
    monkeypatch.setattr(chronos_adapters, "_WINDOWS", 2)
    folder, values = tiny(model), traffic(11, 40)
    values[[1, 7]], values[8] = 0, values[0]
    values[2, :17] = values[4, -3:] = values[9] = np.nan
    forecast = predict(start(model, folder, 10), values)
    assert np.isfinite(forecast.quantiles).all()
    assert_like_library(forecast, model, folder, values)


@pytest.mark.parametrize("model", ["chronos", "chronos-3"])
@pytest.mark.parametrize(("pasts", "futures"), [(2, 0), (0, 1), (1, 2)])
def test_covariates_reach_their_own_window_only(tiny, model, pasts, futures):
    folder, values = tiny(model), traffic(3, 40)
    past, future = traffic(3, pasts, 40, seed=1), traffic(3, futures, 50, seed=2)
    forecast = predict(
        start(model, folder, 10),
        values,
        past_covariates=past if pasts else None,
        future_covariates=future if futures else None,
    )
    windows = [
        {
            "target": values[row],
            "past_covariates": dict(zip("abc", [*future[row, :, :40], *past[row]], strict=False)),
            "future_covariates": dict(zip("abc", future[row, :, 40:], strict=False)),
        }
        for row in range(3)
    ]
    assert_like_library(forecast, model, folder, windows)


def test_quantiles_come_at_the_levels_asked_for(tiny):
    folder, values, levels = tiny("chronos"), traffic(2, 40), (0.05, 0.9)
    forecast = predict(start("chronos", folder, 8, levels), values)
    assert_like_library(forecast, "chronos", folder, values, levels)
    with pytest.raises(Unsupported, match=r"not \[0.25\]"):
        start("chronos", folder, 8, (0.25, 0.9))


def test_a_checkpoint_of_another_kind_is_refused(tiny):
    with pytest.raises(ParameterError, match=r"not a Chronos2Model.*ChronosBolt"):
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
        "chronos_adapters.Chronos2(p.Setup(p.Task(40, 8), weights=sys.argv[1]));"
        "print(sorted({'transformers', 'pandas', 'sympy'} & sys.modules.keys()))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tiny("chronos")], text=True)
    assert loaded.strip() == "[]"


@pytest.mark.parametrize("model", ["chronos", "chronos-bolt"])
def test_the_published_weights_on_hard_series(model):
    wave = np.sin(np.arange(192) * 2 * np.pi / 24)
    values = np.stack([*traffic(2, 168), *np.zeros((3, 168)), 1e6 + 100 * wave[:168]])
    values[1] *= 1e6
    values[3], values[4, 100] = 7, 1e9
    forecast = predict(start(model, published(model), 24), values)
    assert_like_library(forecast, model, published(model), values)
    np.testing.assert_allclose(forecast.point[2:4], values[2:4, :24], atol=1e-3)
    np.testing.assert_allclose(forecast.point[5], 1e6 + 100 * wave[168:], rtol=0, atol=15)


def test_chronos_2_takes_a_windows_channels_together(tiny):
    folder, values = tiny("chronos"), traffic(2, 3, 40)
    adapter = start("chronos", folder, 10)
    together = predict(adapter, values).point
    pipeline = Chronos2Pipeline.from_pretrained(folder)
    for window, point in zip(values, together, strict=True):
        (median,) = pipeline.predict_quantiles([torch.tensor(window)], 10, [0.5])[1]
        np.testing.assert_allclose(point, median, rtol=0, atol=1e-5 * window.max())
    assert np.abs(together[0] - predict(adapter, values[0]).point).max() > 1e-4 * values.max()
