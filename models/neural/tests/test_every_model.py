from functools import partial

import numpy as np
import pytest
import torch
from networks.parts import CALENDAR_FEATURES
from small import MODELS, build, fitted, forecast, seasonal

from netts_protocol import Task, Unsupported

pytestmark = pytest.mark.parametrize("model", MODELS)
INDEPENDENT = {"dlinear", "nlinear", "patchtst", "triformer", "film", "nbeats", "nhits", "tide"}
# They divide by the maximum and do not centre, so they must first learn a series' level.
PATIENT = {"epochs": 100, "decay": 0.97}
UNCENTRED = {name: PATIENT for name, model in MODELS.items() if "scaling" in model.params}


def test_beats_the_mean_on_a_seasonal_series(model):
    values = 1000 + seasonal(300, channels=2) * [[100], [40]]
    # Informer's idle queries get running sums, which at first drown out their positions.
    slow = {"epochs": 12, "width": 32, "learning_rate": 0.005}
    adapter = fitted(model, values, **(UNCENTRED | {"informer": slow}).get(model, {"epochs": 5}))
    truth, context = values[..., -6:], values[..., -18:-6]
    error = np.abs(forecast(adapter, values).point - truth).mean(-1)
    assert (error < 0.5 * np.abs(context.mean(-1, keepdims=True) - truth).mean(-1)).all()


def test_hard_series_get_sensible_forecasts_whatever_their_company(model):
    wave, steps = seasonal(96)[0, 0], np.arange(96)
    swing = 50 * (wave - wave[:78].min())
    train = partial(fitted, model, **UNCENTRED.get(model, {}))
    cases = {
        "all zero": 0 * wave,
        "constant": 0 * wave + 5e8,
        "a spike in training": np.where(steps == 40, 1e9, 0),
        "a spike in the context": np.where(steps == 85, 1e9, wave),
        "near 1e12": 1e12 * (1 + 0.3 * wave),
        "a swing on 1e12": 1e12 + swing,
        "a low swing": swing,
        "a high swing": 1e6 + swing,
    }
    values = np.array(list(cases.values()))[:, None]
    adapter = train(values, cores=2)
    result = forecast(adapter, values)
    assert result.status == ["fallback"] * 2 + ["ok"] * 6
    for name, series, point in zip(cases, values, result.point, strict=True):
        room = np.ptp(series)
        assert series.min() - room <= point.min() <= point.max() <= series.max() + room, name
    np.testing.assert_allclose(result.point[-1] - 1e6, result.point[-2], atol=0.1)
    np.testing.assert_allclose(result.point[-3] - 1e12, result.point[-2], atol=0.1)

    np.testing.assert_array_equal(forecast(adapter, values).point, result.point)
    alone, reseeded = (forecast(train(values[-1:], seed=s), values[-1:]) for s in (0, 1))
    np.testing.assert_array_equal(alone.point, result.point[-1:])
    assert not np.array_equal(reseeded.point, alone.point)


@pytest.mark.parametrize(("lookback", "horizon"), [(1, 1), (2, 3), (7, 6), (9, 25), (31, 1)])
def test_any_shape_is_forecast(model, lookback, horizon):
    values = seasonal(lookback + 2 * horizon + 32, channels=3)  # The last batch has one window.
    changes = {"learning_rate": 0.001} | ({"layers": 2} if "layers" in MODELS[model].params else {})
    if model == "informer" and lookback < 5:
        with pytest.raises(Unsupported, match="lookback above 4"):
            fitted(model, values, lookback, horizon, validation=0, **changes)
        return
    result = forecast(fitted(model, values, lookback, horizon, validation=0, **changes), values)
    assert result.status == ["ok"]
    assert result.point.shape == (1, 3, horizon)
    assert np.abs(result.point).max() < 5


def test_channels_are_mixed_as_the_method_says(model):
    torch.manual_seed(0)
    network = build(model, Task(24, 6, channels=2)).new_network().eval()
    past, calendar = torch.randn(1, 2, 24), torch.zeros(1, 30, CALENDAR_FEATURES)
    before = network(past, calendar)[0]
    past[0, 1] = torch.randn(24)
    moved = (network(past, calendar)[0] != before).any(-1)
    assert moved.tolist() == [model not in INDEPENDENT, True]
