from dataclasses import replace

import neural_adapter
import numpy as np
import pytest
from small import MODELS, batch, build, fitted, forecast, seasonal

from netts_protocol import History, ParameterError, Setup, Task, Unsupported


@pytest.mark.parametrize("model", MODELS)
def test_the_defaults_build_a_network(model):
    setup = Setup(Task(None, 6, usual_lookback=7), model, MODELS[model].params)
    assert neural_adapter.Neural(setup).parameter_count > 0


def test_the_lookback_is_the_parameter_or_the_context_or_the_suites():
    assert build("nlinear", Task(50, 6, usual_lookback=96), lookback=20).lookback == 20
    assert build("nlinear", Task(50, 6, usual_lookback=96)).lookback == 50
    assert build("nlinear", Task(None, 6, usual_lookback=96)).lookback == 96
    with pytest.raises(Unsupported, match="context of 50"):
        build("nlinear", Task(50, 6), lookback=51)
    with pytest.raises(Unsupported, match="4096 steps at most"):
        build("nlinear", Task(5000, 6))


def test_a_longer_context_is_cut_to_the_lookback():
    values = seasonal(100)
    adapter = fitted("tide", values)
    longer = adapter.predict(batch(values, 0, 94, 6))
    np.testing.assert_array_equal(longer.point, forecast(adapter, values).point)


@pytest.mark.parametrize("model", ["lstnet", "lstnet-attn", "rnn-gru", "var-mlp", "film"])
def test_only_the_last_step_is_learnt_when_only_it_is_scored(model):
    values = seasonal(200)
    adapter = fitted(model, values, horizon=5, last_step_only=True, epochs=5)
    origins = range(183, 195)
    points = np.array([adapter.predict(batch(values, t - 12, t, 5)).point[0, 0] for t in origins])
    assert (points == points[:, -1:]).all()
    # A step too early or too late would be off by 0.33.
    assert np.abs(points[:, -1] - values[0, 0, 187:199]).mean() < 0.25


@pytest.mark.parametrize("scaling", ["standard", "max"])
def test_scaling_sees_only_the_training_part(scaling):
    values = 3 + seasonal(100, channels=2)
    altered = values.copy()
    altered[..., 82:] *= 100
    models = [fitted("lstnet", history, scaling=scaling) for history in (values, altered)]
    np.testing.assert_array_equal(*(forecast(model, values).point for model in models))


def test_a_flat_channel_that_jumps_leaves_the_forecast_finite():
    values = seasonal(100, channels=2)
    values[0, 1] = np.where(np.arange(100) < 90, 0.1, 1e15)
    assert forecast(fitted("nonstationary-transformer", values), values).status == ["ok"]


def test_a_short_or_unknown_series_falls_back():
    values = np.concatenate([seasonal(30), -seasonal(30)])
    for steps, status in ((17, "fallback"), (18, "ok")):
        adapter = build("dlinear", Task(None, 6, usual_lookback=12))
        adapter.fit([History(batch(values[:1], 0, steps), steps)])
        result = adapter.predict(batch(values, 12, 24, 6))
        assert result.status == [status, "fallback"]
        assert (result.point[1] == values[1, 0, 23]).all()


def test_series_of_any_lengths_and_times_fit_together_as_each_would_alone():
    values, task = seasonal(200), Task(None, 6, usual_lookback=12)
    spans = [(0, 194), (50, 120), (100, 108)]
    batches = [
        replace(batch(values, *span, 6), series=np.array([key])) for key, span in enumerate(spans)
    ]
    histories = [History(one, one.values.shape[-1] - 12) for one in batches]
    together = build("tide", task)
    together.fit(histories)
    for history, status in zip(histories, ["ok", "ok", "fallback"], strict=True):
        alone = build("tide", task)
        alone.fit([history])
        result = together.predict(history.batch)
        assert result.status == [status]
        np.testing.assert_array_equal(result.point, alone.predict(history.batch).point)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("cores", [2, 4])
def test_the_forecast_is_the_same_on_any_number_of_cores(count, cores):
    values = np.random.default_rng(0).normal(size=(count, 1, 260))
    wide = {"lookback": 96, "horizon": 24, "blocks": 4, "layers": 4, "width": 256}
    one, several = (
        forecast(fitted("nbeats", values, cores=n, **wide), values).point for n in (1, cores)
    )
    np.testing.assert_array_equal(one, several)


def test_networks_that_memory_cannot_hold(monkeypatch):
    values = np.concatenate([seasonal(60), -seasonal(60)])
    kept = fitted("tide", values, validation=0)
    monkeypatch.setattr(neural_adapter, "_MAX_BYTES", 1000)
    monkeypatch.setattr(neural_adapter, "_MAX_UNVALIDATED_BYTES", 1000)
    deferred = fitted("tide", values, validation=0)
    assert (len(kept.kept), len(deferred.kept)) == (2, 0)
    np.testing.assert_array_equal(forecast(deferred, values).point, forecast(kept, values).point)
    with pytest.raises(Unsupported, match="networks for 2 series"):
        fitted("tide", values)
    with pytest.raises(Unsupported, match="shorten the lookback"):
        build("var-mlp", Task(168, 96, channels=862))


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        ("dlinear", {"epochs": 0}, "epochs is 0; give a whole number from 1"),
        ("dlinear", {"lookback": -1}, "lookback is -1"),
        ("dlinear", {"learning_rate": float("nan")}, "learning_rate is nan"),
        ("dlinear", {"loss": "huber"}, "give mse or mae"),
        ("patchtst", {"heads": 3}, "give a multiple of 6"),
        ("patchtst", {"dropout": 1.0}, "from 0 to below 1"),
        ("informer", {"heads": 1}, "at least 2"),
        ("micn", {"scales": []}, "1 to 16 numbers"),
        ("micn", {"scales": [2.5]}, "whole numbers"),
        ("nhits", {"pools": [2]}, "differ in length"),
        ("lstnet", {"sigmoid": True, "scaling": "standard"}, "add scaling=max"),
    ],
)
def test_a_bad_parameter_is_named(model, changes, message):
    with pytest.raises(ParameterError, match=message):
        build(model, Task(24, 6), **changes)


@pytest.mark.parametrize("model", MODELS)
def test_every_number_has_a_range(model):
    for name, default in MODELS[model].params.items():
        if not isinstance(default, bool | str):
            with pytest.raises(ParameterError, match=f"{name} is -1"):
                build(model, Task(24, 6), **{name: -1})
