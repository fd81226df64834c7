"""The three entries as the harness drives them."""

from pathlib import Path

import numpy as np
import pytest
import rnn_adapter

from netts_protocol import Batch, History, ParameterError, Setup, Task, Unsupported
from netts_protocol.manifest import read_manifest

MODELS = read_manifest(Path(rnn_adapter.__file__).parent).models
TASK = Task(24, 6, season=12)
WAVE = np.sin(np.arange(400) * np.pi / 6)
every_model = pytest.mark.parametrize("model", MODELS)


def entry(model, task=TASK, seed=0, **params):
    adapter = getattr(rnn_adapter, MODELS[model].adapter.partition(":")[2])
    return adapter(Setup(task, model, MODELS[model].params | params, seed=seed, threads=2))


def batch(values, first_id=0):
    ids, times = first_id + np.arange(len(values)), np.zeros(values.shape, "datetime64[us]")
    return Batch(ids, ids, values, times, times[:, :0])


def forecast(model, values, task=TASK, validation=60, epochs=2, first_id=0, **options):
    values = np.atleast_2d(values)
    adapter = entry(model, task, epochs=epochs, **options)
    adapter.fit([History(batch(values, first_id), values.shape[1] - validation)])
    return adapter.predict(batch(values[:, -(task.context or 0) :], first_id)).point


@every_model
def test_halves_the_medians_error_on_a_clean_season_at_any_level(model):
    wave = np.sin(np.arange(1206) * np.pi / 6)
    levels_and_swings = [(1000, 500), (1e6, 50), (1e12, 50), (2e12, 1e12), (0, 1), (-5, 1)]
    series = np.stack([level + swing * wave for level, swing in levels_and_swings])
    history, future = series[:, :-6], series[:, -6:]
    errors = np.abs(forecast(model, history, epochs=10) - future).mean(1)
    medians = np.median(history[:, -24:], axis=1, keepdims=True)
    assert (errors < np.abs(medians - future).mean(1) / 2).all()


@every_model
def test_a_series_depends_on_its_data_and_the_seed_alone(model):
    series = np.random.default_rng(0).lognormal(10, 2, (3, 200))
    alone = forecast(model, series[2], first_id=7)
    np.testing.assert_array_equal(forecast(model, series)[2:], alone)
    assert not np.allclose(forecast(model, series[2], seed=1), alone)


@every_model
def test_flat_and_spiky_series_stay_within_their_context(model):
    series = np.zeros((5, 200))
    series[1], series[2, 190], series[3, 50] = 7e9, 1e12, 1e12
    series[4, ::2], series[4, 100:106] = 1e-300, 1e12
    forecasts = forecast(model, series)
    assert (forecasts >= 0).all()
    assert (forecasts <= series[:, -24:].max(1, keepdims=True) * (1 + 1e-12)).all()
    np.testing.assert_allclose(forecasts[1], 7e9, rtol=1e-12)


@every_model
def test_one_window_without_validation_and_a_horizon_past_the_context(model):
    forecasts = forecast(model, 2 + WAVE[:35], Task(5, 30), validation=0)
    assert forecasts.shape == (1, 30)
    assert np.isfinite(forecasts).all()


def test_without_a_fixed_context_each_history_gets_a_look_back_that_it_can_fill():
    task, long, short = Task(None, 6, season=12), 2 + WAVE[None], 2 + WAVE[None, :100]
    adapter = entry("gru-fcn", task, epochs=2)
    adapter.fit([History(batch(long), 340), History(batch(short, 1), 40)])
    both = adapter.predict(batch(np.vstack([long[:, -100:], short]))).point
    np.testing.assert_array_equal(both[:1], forecast("gru-fcn", long, Task(84, 6)))
    np.testing.assert_array_equal(both[1:], forecast("gru-fcn", short, Task(17, 6)))


@every_model
@pytest.mark.parametrize("usual", [None, 30])
def test_it_asks_for_the_look_back_that_it_trains_on(model, usual):
    adapter = entry(model, Task(None, 6, season=12, usual_lookback=usual), epochs=2)
    adapter.fit([History(batch(2 + WAVE[None]), 340)])
    assert adapter.lookback == (usual or 84)
    point = adapter.predict(batch(2 + WAVE[None, -adapter.lookback :])).point
    np.testing.assert_array_equal(point, forecast(model, 2 + WAVE, Task(adapter.lookback, 6)))


def test_a_short_or_unknown_series_falls_back_and_leaves_the_others_alone():
    adapter, values = entry("gru", epochs=2), np.tile(2 + WAVE, (3, 1))
    lengths = [(400, 340), (89, 29)]  # One window takes 30 steps.
    adapter.fit([History(batch(values[:1, :n], i), end) for i, (n, end) in enumerate(lengths)])
    result = adapter.predict(batch(values[:, -24:]))
    assert result.status == ["ok", "fallback", "fallback"]
    np.testing.assert_array_equal(result.point[:1], forecast("gru", values[0]))
    np.testing.assert_array_equal(result.point[1:], values[1:, -12:-6])
    assert adapter.predict(batch(values[:1, -23:])).status == ["fallback"]
    np.testing.assert_array_equal(forecast("gru", values[0, :89]), values[:1, 77:83])


def test_a_context_of_one_step_is_unsupported():
    with pytest.raises(Unsupported, match="context of one step"):
        entry("gru", Task(1, 6))


@pytest.mark.parametrize("name", MODELS["gru"].params)
@pytest.mark.parametrize("value", [0, -1, 10**9, float("nan")])
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ParameterError, match=name):
        entry("gru", **{name: value})
