import numpy as np
import pytest
from banded_arima import Arima
from numpy.testing import assert_allclose
from sarima_fits import MA_LIMIT, SEASONAL_MA_LIMIT, bounded_fit, exact_fit
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.statespace.tools import constrain_stationary_univariate

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels")
PUBLISHED = Arima((1, 1, 1), (1, 1, 1), 24)


def random_case(seed):
    """Any order, MA roots on either side of the unit circle, and series shorter than the lags."""
    random = np.random.default_rng(seed)
    order = tuple(random.integers([4, 3, 4]).tolist())
    seasonal_order = tuple(random.integers([3, 2, 3]).tolist())
    arima = Arima(order, seasonal_order, int(random.choice([4, 6, 12])))
    if seed < 4:
        arima = PUBLISHED
    coefficients = random.uniform(-1.2, 1.2, arima.parts[-1].stop)
    for part in arima.parts[::2]:
        if part.stop > part.start:
            coefficients[part] = constrain_stationary_univariate(coefficients[part])
    length = arima.shortest_context + random.choice([0, 10, 140])
    return arima, coefficients, random.normal(size=length).cumsum()


def reference(arima, values, **options):
    seasonal_order = (*arima.seasonal_order, arima.period)
    return SARIMAX(values, order=arima.order, seasonal_order=seasonal_order, tolerance=0, **options)


def variance(arima, coefficients, values):
    model = reference(arima, values, simple_differencing=True)
    errors = model.filter([*coefficients, 1.0], return_ssm=True).standardized_forecasts_error
    return np.mean(errors**2)


@pytest.mark.parametrize("seed", range(100))
def test_likelihood_equals_statsmodels_exact_one_on_differenced_data(seed):
    arima, coefficients, values = random_case(seed)
    model = reference(arima, values, simple_differencing=True)
    expected = model.loglike(np.append(coefficients, variance(arima, coefficients, values)))
    ours = arima.log_likelihood(coefficients, arima.difference(values))
    assert ours == pytest.approx(expected, rel=0, abs=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_forecasts_equal_statsmodels_at_the_same_parameters(seed):
    arima, coefficients, values = random_case(seed)
    horizon = (1, 30, 300)[seed % 3]
    parameters = np.append(coefficients, variance(arima, coefficients, values))
    model = reference(arima, values, use_exact_diffuse=True)
    expected = model.filter(parameters, cov_type="none").get_forecast(horizon)
    mean, deviation = arima.forecast(coefficients, values, horizon)
    assert_allclose(mean, expected.predicted_mean, rtol=1e-6, atol=1e-6)
    assert_allclose(deviation, expected.se_mean, rtol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_the_impulse_response_gives_the_far_future_its_variance(seed):
    arima, coefficients, _ = random_case(seed)
    coefficients[arima.parts[1]] /= 4  # Invertible, so that a long context leaves no doubt.
    coefficients[arima.parts[3]] /= 4
    values = np.random.default_rng(seed).normal(size=600)
    _, deviation = arima.forecast(coefficients, values, 60)
    response = arima.impulse_response(coefficients, 60)
    assert_allclose(np.cumsum(response**2), (deviation / deviation[0]) ** 2, rtol=1e-4)


@pytest.mark.parametrize("fit", [exact_fit, bounded_fit])
def test_fit_recovers_the_coefficients_of_a_long_simulation(fit):
    arima, truth = Arima((2, 0, 1), (1, 0, 1), 6), [1.1, -0.6, 0.4, 0.5, 0.3]
    values = reference(arima, np.zeros(9)).simulate([*truth, 1.0], 4000, rng=0)
    assert_allclose(fit(arima, values), truth, atol=0.06)


@pytest.mark.parametrize("terms", [1, 2, 3])
def test_only_the_bounded_fit_keeps_ma_roots_off_the_unit_circle(terms):
    arima = Arima((0, 1, terms), (0, 1, 1), 6)
    differences = arima.difference(np.random.default_rng(0).normal(size=600))

    def largest_inverse_roots(fit):
        coefficients = fit(arima, differences)
        return [np.abs(np.roots([1, *coefficients[part]])).max() for part in arima.parts[1::2]]

    assert_allclose(largest_inverse_roots(exact_fit), 1, atol=0.02)
    assert_allclose(largest_inverse_roots(bounded_fit), [MA_LIMIT, SEASONAL_MA_LIMIT])


@pytest.mark.parametrize("tuned", [False, True])
def test_fitted_likelihood_is_no_lower_than_statsmodels_on_real_traffic(real_weeks, tuned):
    gains = []
    for values in real_weeks:
        scaled = values / values.std() if tuned else values
        model = reference(PUBLISHED, scaled, simple_differencing=tuned, concentrate_scale=tuned)
        theirs = model.fit(disp=False, return_params=True)[:4]
        differences = PUBLISHED.difference(values)
        ours = PUBLISHED.log_likelihood(exact_fit(PUBLISHED, differences), differences)
        gains.append(ours - PUBLISHED.log_likelihood(theirs, differences))
    assert np.mean(gains) >= 0


def test_fit_of_a_pure_sinusoid_runs_up_to_the_unit_circle_and_continues_it():
    arima, wave = Arima((6, 0, 0), (0, 0, 0), 1), np.sin(0.6 * np.arange(120))
    mean, _ = arima.forecast(exact_fit(arima, wave[:100]), wave[:100], 20)
    assert_allclose(mean, wave[100:], atol=0.01)
