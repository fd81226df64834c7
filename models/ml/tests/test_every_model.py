from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from netts_protocol import History, ParameterError, Task, Unsupported

TASK = Task(24, 12, season=12)


@pytest.mark.parametrize("task", [TASK, Task(16, 30, season=12)], ids=["usual", "long horizon"])
def test_beats_the_mean_on_a_seasonal_series(driven, cycle, any_model, task):
    history, truth = np.split(100 + 20 * cycle(1, 300 + task.horizon), [300], axis=1)
    point = driven(any_model, task).fit(history, 240).point(history)
    assert np.abs(point - truth).mean() < np.abs(history.mean() - truth).mean() / 3


def test_flat_spiky_huge_and_offset_series(driven, cycle, any_model):
    wave, steps = cycle(312), np.arange(312)
    flat = [0 * wave, 0 * wave + 0.1, 0 * wave + 5e8]
    spikes = [1e9 * (steps == 100), 1e9 * (steps == 285)]
    values = np.array([*flat, *spikes, 1e12 + 3e11 * wave, 1e6 + 50 * wave, 1e12 + 50 * wave])
    point = driven(any_model, TASK).fit(values[:, :300], 240).point(values[:, :300])
    assert_allclose(point[:3], values[:3, 300:], atol=1e-9)
    assert np.abs(point[3:5]).max() <= 1e9
    assert (np.abs(point[5:] - values[5:, 300:]).mean(axis=1) < [3e11 / 4, 50 / 4, 50 / 4]).all()


def test_a_series_gets_the_same_forecast_again_and_in_company(driven, cycle, any_model):
    values = cycle(3, 200)
    company = driven(any_model, TASK, threads=2, seed=5).fit(values, 160).point(values)
    alone, again = (
        driven(any_model, TASK, seed=5).fit(values[2:], 160).point(values[2:]) for _ in range(2)
    )
    assert_array_equal(alone, again)
    assert_allclose(alone, company[2:], atol=1e-9)


def test_the_last_step_alone(driven, cycle, any_model):
    values, task = cycle(2, 305), Task(None, 5, 12, usual_lookback=24, last_step_only=True)
    point = driven(any_model, task).fit(values[:, :300], 240).point(values[:, :300])
    assert_allclose(point[:, -1], values[:, -1], atol=0.25)


def test_short_and_unseen_series_fall_back_to_seasonal_naive(driven, cycle, any_model):
    values, task = cycle(2, 30), Task(None, 3, season=12, usual_lookback=20)
    model = driven(any_model, task).fit(values[:1, :14])
    forecast = model.predict(values)
    assert forecast.status == ["fallback"] * 2
    assert_array_equal(forecast.point.reshape(2, 3), values[:, 18:21])
    assert_array_equal(model.predict(values[:, :5]).point.reshape(2, 3), values[:, [4, 4, 4]])


def test_series_of_any_lengths_fit_together_as_each_would_alone(driven, cycle, any_model):
    task, series = Task(None, 3, season=12, usual_lookback=20), [cycle(1, n) for n in (200, 90, 9)]
    model = driven(any_model, task, threads=2)
    batches = [replace(model.batch(s, 0), series=np.array([i])) for i, s in enumerate(series)]
    model.adapter.fit([History(batch, batch.values.shape[-1] - 12) for batch in batches])
    for key, values in enumerate(series[:2]):
        request = replace(model.batch(values, 3), series=np.array([key]))
        alone = driven(any_model, task).fit(values, values.shape[-1] - 12).point(values)
        assert_allclose(model.adapter.predict(request).point.ravel(), alone[0], atol=1e-9)
    request = replace(model.batch(series[2], 3), series=np.array([2]))
    assert model.adapter.predict(request).status == ["fallback"]


def test_the_lookback_follows_the_parameter_then_the_task(driven, any_model):
    free = Task(None, 4, usual_lookback=36)
    assert driven(any_model, free).adapter.lookback == 36
    assert driven(any_model, free, lookback=50).adapter.lookback == 50
    assert driven(any_model, Task(30, 4, usual_lookback=36)).adapter.lookback == 30
    with pytest.raises(Unsupported, match="context of 24"):
        driven(any_model, TASK, lookback=25)


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("linear-regression", "lookback", -1),
        ("linear-regression", "strategy", "both"),
        ("lridge", "penalties", []),
        ("lridge", "penalties", ["1"]),
        ("lsvr", "penalties", [0]),
        ("lsvr", "epsilon", float("nan")),
        ("gp", "max_samples", 10**6),
        ("random-forest", "max_features", 2.0),
        ("xgboost", "trees", 0),
        ("trmf", "lags", 24),
    ],
)
def test_a_bad_parameter_is_named(driven, name, key, value):
    with pytest.raises(ParameterError, match=f"^{key} is "):
        driven(name, TASK, **{key: value})
