import numpy as np
import prophet_library
import prophet_stan
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prophet_adapter import Prophet

from netts_protocol import ParameterError, Task, Unsupported

CZECH = Task(None, 24, 24, 3600, "CZ")
both_implementations = pytest.mark.parametrize("implementation", ["fast", "library"])


@pytest.fixture
def checked_by_library(setup_for):
    """The default's forecast, which must have the library's points."""

    def run(batch, task=CZECH, **params):
        fast = Prophet(setup_for("prophet", task, **params)).predict(batch)
        library = Prophet(setup_for("prophet", task, implementation="library", **params))
        expected = library.predict(batch)
        assert set(fast.status) == set(expected.status) == {"ok"}
        peaks = np.nanmax(batch.values, axis=1, keepdims=True)
        assert_allclose(fast.point / peaks, expected.point / peaks, rtol=0, atol=1e-9)
        return fast

    return run


def test_equals_the_library_on_real_traffic(checked_by_library, batch_of, real_weeks):
    checked_by_library(batch_of(real_weeks))


def test_only_the_library_implementation_calls_the_librarys_fit(
    setup_for, batch_of, daily_cycle, monkeypatch
):
    monkeypatch.setattr("prophet.Prophet.fit", lambda self, frame: 1 / 0)
    batch = batch_of(daily_cycle(1, 168))
    assert Prophet(setup_for("prophet")).predict(batch).status == ["ok"]
    with pytest.raises(ZeroDivisionError):
        Prophet(setup_for("prophet", implementation="library")).predict(batch)


@pytest.mark.parametrize(
    ("length", "step", "params"),
    [
        (30, (1, "h"), {}),  # Newton's method, and no seasonal term
        (400, (1, "h"), {"seasonality_mode": "multiplicative"}),  # a weekly term
        (120, (7, "D"), {"changepoint_prior_scale": 0.5}),  # a yearly term
        (168, (1, "h"), {"n_changepoints": 0, "seasonality_prior_scale": 0.01}),
    ],
)
def test_equals_the_library_across_clocks_and_parameters(
    checked_by_library, batch_of, daily_cycle, length, step, params
):
    checked_by_library(batch_of(daily_cycle(1, length), step=step), **params)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_changepoints", 3),
        ("changepoint_prior_scale", 0.001),
        ("seasonality_prior_scale", 0.001),
        ("seasonality_mode", "multiplicative"),
    ],
)
def test_each_parameter_moves_the_forecast(setup_for, batch_of, daily_cycle, name, value):
    batch = batch_of(daily_cycle(1, 168) + np.abs(np.arange(168) % 80 - 40))
    default = Prophet(setup_for("prophet")).predict(batch)
    changed = Prophet(setup_for("prophet", **{name: value})).predict(batch)
    assert np.abs(changed.point - default.point).max() > 0.5


def test_windows_keep_their_own_clock_gaps_and_covariates(
    checked_by_library, batch_of, daily_cycle
):
    values = daily_cycle(3, 168)
    values[1, [0, 50, 51, 167]] = np.nan
    gappy = batch_of(values)
    gappy.times[2, :20] -= np.timedelta64(100, "m")
    checked_by_library(gappy)

    covariates = np.random.default_rng(1).normal(size=(2, 2, 192))
    covariates[:, 1] = covariates[:, 1] > 0
    truth = daily_cycle(2, 192) + 30 * covariates.sum(axis=1)
    driven = batch_of(truth[:, :168], covariates=covariates)
    forecast = checked_by_library(driven)
    assert np.abs(forecast.point - truth[:, 168:]).mean() < 2


def test_a_missing_covariate_value_counts_as_its_mean_over_the_context(
    setup_for, batch_of, daily_cycle
):
    covariates = np.tile(np.random.default_rng(1).normal(size=192), (2, 1, 1))
    values = daily_cycle(1, 168) + 30 * covariates[:, 0, :168]
    covariates[0, 0, [5, 180]] = np.nan
    covariates[1, 0, [5, 180]] = np.delete(covariates[1, 0, :168], 5).mean()
    forecast = Prophet(setup_for("prophet")).predict(batch_of(values, covariates=covariates))
    assert forecast.status == ["ok", "ok"]
    assert_array_equal(*forecast.point)


def test_holidays_come_from_the_tasks_country(checked_by_library, batch_of, daily_cycle):
    values = daily_cycle(1, 365)[0] / 10
    values[0] -= 8  # 8 May, a Czech holiday, as is the first day of the horizon
    batch = batch_of(values, start="2022-05-08", step=(1, "D"))
    with_holidays = checked_by_library(batch)
    without = checked_by_library(batch, Task(None, 24))
    assert with_holidays.point[0, 0] < without.point[0, 0] - 5


@pytest.mark.parametrize("mode", ["additive", "multiplicative"])
def test_quantiles_match_the_librarys_simulation(
    setup_for, batch_of, daily_cycle, monkeypatch, mode
):
    bends = np.abs(np.arange(168) % 80 - 40)
    batch = batch_of(daily_cycle(1, 168) + bends, horizon=72)
    task = Task(168, 72, quantile_levels=(0.1, 0.3, 0.5, 0.9))
    forecast = Prophet(setup_for("prophet", task, seasonality_mode=mode)).predict(batch)
    monkeypatch.setattr(prophet_library, "DRAWS", 8000)
    library = Prophet(setup_for("prophet", task, seasonality_mode=mode, implementation="library"))
    expected = library.predict(batch).quantiles[0]
    width = expected[-1] - expected[0]
    assert width[-1] > 5 * width[0], "the trend's uncertainty must be part of the test"
    assert np.abs((forecast.quantiles[0] - expected) / width).max() < 0.08


@both_implementations
@pytest.mark.parametrize("mode", ["additive", "multiplicative"])
def test_a_swing_on_a_high_level_is_resolved(
    setup_for, batch_of, daily_cycle, implementation, mode
):
    truth = 1e12 + daily_cycle(1, 192)
    model = Prophet(setup_for("prophet", implementation=implementation, seasonality_mode=mode))
    forecast = model.predict(batch_of(truth[:, :168]))
    assert np.abs(forecast.point - truth[:, 168:]).mean() < 1.2
    assert np.abs(forecast.quantiles - forecast.point).max() < 3


def test_fewer_than_two_observations_fall_back(setup_for, batch_of):
    values = np.full((2, 168), np.nan)
    values[1, 7] = 5
    forecast = Prophet(setup_for("prophet")).predict(batch_of(values))
    assert forecast.status == ["fallback", "fallback"]
    assert_array_equal(forecast.point, [[0] * 24, [5] * 24])


@both_implementations
def test_a_window_that_stan_gives_up_on_falls_back(
    setup_for, batch_of, daily_cycle, implementation
):
    values = daily_cycle(1, 168)
    model = Prophet(
        setup_for("prophet", changepoint_prior_scale=5e-324, implementation=implementation)
    )
    forecast = model.predict(batch_of(values))
    assert forecast.status == ["fallback"]
    assert_array_equal(forecast.point, values[:, -24:])


def test_a_stan_program_that_cannot_start_is_an_error(tmp_path, monkeypatch):
    program = tmp_path / "stan_model" / "prophet_model.bin"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho no libtbb >&2\nexit 127\n")
    program.chmod(0o755)
    monkeypatch.setattr(prophet_stan, "files", lambda package: tmp_path)
    with pytest.raises(RuntimeError, match="no libtbb"):
        prophet_stan.optimise('"T": 2', np.zeros(2), {})


@pytest.mark.parametrize(
    "params",
    [
        {"n_changepoints": -1},
        {"n_changepoints": 10**9},
        {"changepoint_prior_scale": 0.0},
        {"seasonality_prior_scale": float("nan")},
        {"seasonality_mode": "both"},
        {"implementation": "stan"},
    ],
)
def test_bad_parameters_are_refused(setup_for, params):
    with pytest.raises(ParameterError, match=next(iter(params))):
        Prophet(setup_for("prophet", **params))


@pytest.mark.parametrize("country", ["XX", "cz", "", "utils"])
def test_an_unknown_country_is_skipped_with_the_reason(setup_for, country):
    with pytest.raises(Unsupported, match=f"no holidays for the country '{country}'"):
        Prophet(setup_for("prophet", Task(168, 24, country=country)))
