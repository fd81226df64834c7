"""What holds for each of the methods from TFB and LSTNet."""

import numpy as np
import pytest
from automatic import Arima, Ets
from autoregression import Ar, Var
from kalman import Kalman
from numpy.testing import assert_allclose, assert_array_equal

from netts_protocol import History, ParameterError, Task, Unsupported

ADAPTERS = {"arima": Arima, "ets": Ets, "kalman": Kalman, "var": Var, "ar": Ar}
TASK = Task(48, 8, season=4)
every_model = pytest.mark.parametrize("name", ADAPTERS)


@pytest.fixture
def forecast(setup_for, batch_of):
    def run(name, history, task=TASK, **options):
        model = ADAPTERS[name](setup_for(name, task, **options))
        if hasattr(model, "fit"):
            model.fit([History(batch_of(history, 0), history.shape[1] * 4 // 5)])
        return model.predict(batch_of(history[:, -(task.context or 0) :], task.horizon))

    return run


def wave(length, seed=0):
    return np.resize([1, 0.4, -1, -0.4], length) + np.random.default_rng(seed).normal(
        0, 0.05, length
    )


@every_model
@pytest.mark.parametrize("task", [TASK, Task(40, 48, season=4)], ids=["usual", "long horizon"])
def test_beats_the_mean_on_a_seasonal_series(forecast, name, task):
    history, truth = np.split(100 + 20 * wave(300 + task.horizon)[None], [300], axis=1)
    result = forecast(name, history, task)
    assert result.status == ["ok"]
    assert np.abs(result.point - truth).mean() < np.abs(history.mean() - truth).mean() / 3


@every_model
def test_flat_spiky_huge_and_offset_series(forecast, name):
    swing, steps = wave(308), np.arange(308)
    flat = [0 * swing, 0 * swing + 0.1, 0 * swing + 5e8]
    spikes = [1e9 * (steps == 100), 1e9 * (steps == 285)]
    values = np.array([*flat, *spikes, 1e12 + 3e11 * swing, 1e12 + 50 * swing])
    result = forecast(name, values[:, :300])
    assert result.status == ["ok"] * 7
    assert_allclose(result.point[:3], values[:3, 300:], atol=1e-9)
    assert np.abs(result.point[3:5]).max() <= 1e9
    assert (np.abs(result.point[5:] - values[5:, 300:]).mean(axis=1) < [3e11 / 4, 50 / 4]).all()


@every_model
def test_a_forecast_depends_on_its_series_alone(forecast, name):
    values = np.array([wave(300, seed) for seed in range(2)])
    company = forecast(name, values, threads=2)
    assert_allclose(forecast(name, values[1:], seed=1).point, company.point[1:], atol=1e-9)


@pytest.mark.parametrize("name", ["ets", "kalman", "var", "ar"])
def test_a_series_too_short_to_fit_falls_back_to_seasonal_naive(forecast, name):
    result = forecast(name, np.array([[3.0, 1, 4, 2]]), Task(None, 3, season=2))
    assert result.status == ["fallback"]
    assert_array_equal(result.point, [[4, 2, 4]])


@every_model
def test_every_short_length_gets_a_forecast(forecast, name):
    for length in (1, 2, 3, 5, 9):
        result = forecast(name, 5 + wave(length)[None], Task(None, 3, season=4, usual_lookback=2))
        assert np.isfinite(result.point).all()


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("arima", "period", 61),
        ("ets", "refit_every", 0),
        ("kalman", "states", 0),
        ("var", "lags", -1),
        ("ar", "lookback", 10**9),
    ],
)
def test_a_bad_parameter_is_named(setup_for, name, key, value):
    with pytest.raises(ParameterError, match=f"^{key} is "):
        ADAPTERS[name](setup_for(name, TASK, **{key: value}))


@every_model
def test_a_lookback_above_the_context_is_unsupported(setup_for, name):
    with pytest.raises(Unsupported, match="context of 48"):
        ADAPTERS[name](setup_for(name, TASK, **{"lags" if name == "var" else "lookback": 49}))
