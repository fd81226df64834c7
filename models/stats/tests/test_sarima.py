import numpy as np
import pytest
from banded_arima import Arima
from numpy.testing import assert_allclose
from periods import default_period
from sarima import Sarima
from sarima_damping import damped_forecast
from statsmodels.tsa.statespace.sarimax import SARIMAX

from netts_protocol import ParameterError, Task, Unsupported

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels")
every_solver = pytest.mark.parametrize("solver", ["damped", "banded", "statsmodels"])


@pytest.mark.parametrize(
    ("context", "season", "step_seconds", "period"),
    [
        (168, 24, 3600, 24),
        (744, 24, 3600, 24),
        (288, 144, 600, 6),
        (1008, 144, 600, 6),
        (1008, 48, 1800, 48),
        (60, 48, 1800, 2),
        (None, 52, 604800, 52),
        (None, 7, None, 7),
        (47, 24, 3600, 1),
        (None, 365, 86400, 1),
        (None, 86400, 1, 1),
        (None, 1, 600, 1),
    ],
)
def test_default_period(context, season, step_seconds, period):
    assert default_period(Task(context, 24, season, step_seconds)) == period


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"order": [1, 1]}, "three whole numbers"),
        ({"order": [1, -1, 1]}, "three whole numbers"),
        ({"order": [1.5, 1, 1]}, "three whole numbers"),
        ({"order": [10**9, 1, 1]}, "three whole numbers"),
        ({"seasonal_order": [1, 1, 1, 24]}, "seasonal_order is"),
        ({"period": -24}, "period is -24"),
        ({"period": 10**9}, "period is"),
        ({"period": 168, "seasonal_order": [3, 0, 0]}, "reach back 505"),
        ({"solver": "newton"}, "damped, banded or statsmodels"),
        ({"solver": "statsmodels", "period": 2, "order": [2, 0, 0]}, "reaches the period"),
    ],
)
def test_bad_parameters_are_refused(setup_for, params, message):
    with pytest.raises(ParameterError, match=message):
        Sarima(setup_for("sarima", **params))


def test_a_context_too_short_for_the_orders_is_skipped(setup_for):
    with pytest.raises(Unsupported, match="context of 174, not 168"):
        Sarima(setup_for("sarima", period=168))


@every_solver
@pytest.mark.parametrize(("period", "shortest"), [(1, 4), (6, 12)])
def test_of_any_length_only_too_short_windows_fall_back(
    setup_for, batch_of, daily_cycle, solver, period, shortest
):
    model = Sarima(setup_for("sarima", Task(None, 24), solver=solver, period=period))
    lengths = (1, shortest - 1, shortest, shortest + 1)
    statuses = [model.predict(batch_of(daily_cycle(1, length))).status[0] for length in lengths]
    assert statuses == ["fallback", "fallback", "ok", "ok"]


def test_without_coefficients_it_is_a_random_walk(setup_for, batch_of):
    model = Sarima(setup_for("sarima", order=[0, 1, 0], period=1))
    forecast = model.predict(batch_of(np.arange(168) % 2 * 3))
    assert_allclose(forecast.point, 3)
    assert_allclose(forecast.quantiles[0, 8], 3 + 1.2815516 * 3 * np.sqrt(np.arange(1, 25)))


def test_steady_growth_is_carried_on_with_its_season(setup_for, batch_of):
    steps = np.arange(336)
    truth = 20 * np.sin(steps * 2 * np.pi / 24) + 2 * steps
    model = Sarima(setup_for("sarima", Task(168, 168, 24, 3600)))
    assert_allclose(model.predict(batch_of(truth[:168], horizon=168)).point[0], truth[168:])


def test_a_slope_that_the_context_does_not_share_fades_by_a_twentieth_each_step(
    setup_for, batch_of
):
    values = np.append(np.zeros(166), [3, 6])
    model = Sarima(setup_for("sarima", order=[0, 2, 0], period=1))
    assert_allclose(
        model.predict(batch_of(values)).point[0], 6 + np.cumsum(3 * 0.95 ** np.arange(24))
    )


def test_the_forecast_after_a_late_surge_levels_off(setup_for, batch_of, daily_cycle):
    values = daily_cycle(1, 168) + np.random.default_rng(1).normal(0, 5, 168).cumsum()
    values[:, -30:] += np.linspace(0, 300, 30)
    batch, task = batch_of(values, horizon=336), Task(168, 336, 24, 3600)
    exact = Sarima(setup_for("sarima", task, solver="banded")).predict(batch)
    damped = Sarima(setup_for("sarima", task)).predict(batch)
    rise_in_second_week = [each.point[0, -1] - each.point[0, 167] for each in (exact, damped)]
    assert rise_in_second_week[0] > values.max()
    assert abs(rise_in_second_week[1]) < values.max() / 20


def test_damping_narrows_the_far_quantiles_only(daily_cycle):
    arima, values = Arima((1, 1, 1), (1, 1, 1), 6), daily_cycle(1, 168)[0]
    coefficients = np.array([0.2, -0.9, 0.1, -0.8])
    _, plain = arima.forecast(coefficients, values, 144)
    _, damped = damped_forecast(arima, coefficients, values, 144)
    assert damped[0] == pytest.approx(plain[0])
    assert (np.diff(damped) > 0).all() and damped[-1] < 0.6 * plain[-1]


@every_solver
def test_a_swing_on_a_high_level_is_resolved(setup_for, batch_of, daily_cycle, solver):
    truth = 1e12 + daily_cycle(1, 192)
    forecast = Sarima(setup_for("sarima", solver=solver)).predict(batch_of(truth[:, :168]))
    assert forecast.status == ["ok"]
    assert np.abs(forecast.point - truth[:, 168:]).mean() < 2


def test_the_exact_fit_and_statsmodels_agree_where_the_optimum_is_clear(setup_for, batch_of):
    shocks = np.random.default_rng(0).normal(size=406)
    batch = batch_of(np.convolve(shocks, [1, 0.5, 0, 0, 0, 0, 0.4, 0.2], "valid").cumsum())
    orders = {"order": [0, 1, 1], "seasonal_order": [0, 0, 1], "period": 6}
    ours = Sarima(setup_for("sarima", solver="banded", **orders)).predict(batch)
    library = Sarima(setup_for("sarima", solver="statsmodels", **orders)).predict(batch)
    assert_allclose(ours.point, library.point, atol=1e-3)
    assert_allclose(ours.quantiles, library.quantiles, atol=1e-2)


def test_statsmodels_solver_retries_without_constraints(setup_for, batch_of, monkeypatch):
    fit = SARIMAX.fit

    def fail_if_constrained(self, **options):
        if self.enforce_stationarity or self.enforce_invertibility:
            raise np.linalg.LinAlgError
        return fit(self, **options)

    monkeypatch.setattr(SARIMAX, "fit", fail_if_constrained)
    model = Sarima(setup_for("sarima", solver="statsmodels", order=[2, 1, 0], period=1))
    truth = 100 + 20 * np.sin(np.arange(192) * 2 * np.pi / 37)  # Seasonal naive would miss it.
    forecast = model.predict(batch_of(truth[:168]))
    assert forecast.status == ["fallback"]
    assert_allclose(forecast.point[0], truth[168:], atol=1)
