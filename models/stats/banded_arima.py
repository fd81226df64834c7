"""Exact Gaussian likelihood and forecasts of a seasonal ARIMA model, by banded Cholesky.

Filtering an ARMA series by its autoregressive polynomial, except for the first values, leaves a
series with a banded covariance and the same likelihood (Ansley, Biometrika 66, 1979).

Coefficients come in statsmodels' order and signs: AR, MA, seasonal AR, seasonal MA. A band is in
LAPACK's lower form: `band[lag, t]` is the entry at row `t + lag` and column `t`.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from netts_protocol import Values

_STEPS_AT_ONCE = 256


@dataclass(frozen=True)
class Arima:
    """The form of a model. Each order is its AR terms, differences and MA terms."""

    order: tuple[int, ...]
    seasonal_order: tuple[int, ...]
    period: int

    @cached_property
    def parts(self) -> list[slice]:
        """Where the AR, MA, seasonal AR and seasonal MA coefficients lie."""
        ends = accumulate([0, *self.order[::2], *self.seasonal_order[::2]])
        return [slice(start, end) for start, end in pairwise(ends)]

    @property
    def coefficient_count(self) -> int:
        return self.parts[-1].stop

    @cached_property
    def differencing(self) -> Values:
        lags = [1] * self.order[1] + [self.period] * self.seasonal_order[1]
        return reduce(np.convolve, (_polynomial([-1.0], lag) for lag in lags), np.ones(1))

    @property
    def shortest_context(self) -> int:
        """Enough to leave one difference for each coefficient, and one for the variance."""
        return len(self.differencing) + self.coefficient_count

    def difference(self, values: Values) -> Values:
        # One lag at a time, so that a series that repeats exactly leaves exact zeros.
        for _ in range(self.seasonal_order[1]):
            values = values[self.period :] - values[: -self.period]
        return np.diff(values, self.order[1])

    def polynomials(self, coefficients: Values) -> tuple[Values, Values]:
        ar, ma, seasonal_ar, seasonal_ma = (coefficients[part] for part in self.parts)
        return (
            np.convolve(_polynomial(-ar, 1), _polynomial(-seasonal_ar, self.period)),
            np.convolve(_polynomial(ma, 1), _polynomial(seasonal_ma, self.period)),
        )

    def log_likelihood(self, coefficients: Values, differences: Values) -> float:
        """The log-likelihood at the innovation variance that maximises it."""
        ar, ma = self.polynomials(coefficients)
        count = len(differences)
        factor = _covariance_factor(ar, ma, count)
        innovations = _solve(factor, _filter(ar, differences))
        variance = innovations @ innovations / count
        return -count / 2 * (math.log(2 * math.pi * variance) + 1) - np.log(factor[0]).sum()

    def impulse_response(self, coefficients: Values, steps: int) -> Values:
        """What one innovation adds to the series, at its own step and the following ones."""
        ar, ma = self.polynomials(coefficients)
        band = np.tile(np.convolve(ar, self.differencing), (steps, 1)).T
        return _solve(band, np.append(ma, np.zeros(steps))[:steps])

    def forecast(self, coefficients: Values, values: Values, horizon: int) -> tuple[Values, Values]:
        """The mean and the standard deviation of each step, given all of `values`."""
        ar, ma = self.polynomials(coefficients)
        differences = self.difference(values)
        count = len(differences)
        factor = _covariance_factor(ar, ma, count + horizon)
        innovations = _solve(factor[:, :count], _filter(ar, differences))

        ar_band = _filter_band(ar, count + horizon)
        differencing_band = _filter_band(self.differencing, len(values) + horizon)
        expected = _solve(ar_band, _multiply(factor, np.append(innovations, np.zeros(horizon))))
        known = _filter(self.differencing, values)
        mean = _solve(differencing_band, np.append(known, expected[count:]))[-horizon:]

        variance = np.zeros(horizon)
        for first in range(0, horizon, _STEPS_AT_ONCE):
            left = horizon - first
            responses = _leading_columns(factor[:, -left:], min(left, _STEPS_AT_ONCE))
            responses = _solve(differencing_band[:, -left:], _solve(ar_band[:, -left:], responses))
            variance[first:] += np.square(responses).sum(axis=1)
        return mean, np.sqrt(variance * np.mean(np.square(innovations)))


def _polynomial(coefficients: Values | list[float], spacing: int) -> Values:
    polynomial = np.zeros(len(coefficients) * spacing + 1)
    polynomial[0] = 1.0
    polynomial[spacing::spacing] = coefficients
    return polynomial


def _filter(polynomial: Values, series: Values) -> Values:
    """Apply a lag polynomial wherever all its lags exist, and keep the values before that."""
    degree = len(polynomial) - 1
    filtered = np.convolve(series, polynomial)[: len(series)]
    filtered[:degree] = series[:degree]
    return filtered


def _filter_band(polynomial: Values, count: int) -> Values:
    """`_filter` as a matrix."""
    lags = np.arange(len(polynomial))[:, None]
    return np.where(lags + np.arange(count) >= len(polynomial) - 1, polynomial[:, None], lags == 0)


def _solve(band: Values, right: Values) -> Values:
    return lapack.dtbtrs(band, right, "L")[0]


def _multiply(band: Values, vector: Values) -> Values:
    rows = np.arange(len(band))[:, None] + np.arange(len(vector))
    return np.bincount(rows.ravel(), (band * vector).ravel())[: len(vector)].astype(float)


def _leading_columns(band: Values, count: int) -> Values:
    columns = np.arange(count)
    dense = np.zeros((band.shape[1] + len(band), count))
    dense[np.arange(len(band))[:, None] + columns, columns] = band[:, :count]
    return dense[: band.shape[1]]


@cache
def _layout(degree: int, width: int) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each AR term enters the Yule-Walker matrix, and which entries are left unfiltered."""
    lags = np.arange(degree + 1)
    cells = lags[:, None] * (degree + 1) + abs(lags[:, None] - lags)
    return cells.ravel(), np.arange(degree)[:, None] + np.arange(width) < degree


def _covariance_factor(ar: Values, ma: Values, count: int) -> Values:
    """The Cholesky factor of the filtered series' covariance, for innovations of variance 1."""
    degree, width = len(ar) - 1, max(len(ar), len(ma))
    cells, unfiltered = _layout(degree, width)
    padded_ma = np.zeros(2 * width - 1)
    padded_ma[: len(ma)] = ma

    ar_rows = np.empty((width, degree + 1))
    ar_rows[:] = ar
    impulse_response = _solve(ar_rows.T, padded_ma[:width])
    cross = np.correlate(padded_ma, impulse_response)
    yule_walker = np.bincount(cells, ar_rows[: degree + 1].ravel()).reshape(degree + 1, -1)
    autocovariance = np.zeros(width)
    _, _, autocovariance[: degree + 1], singular = lapack.dgesv(yule_walker, cross[: degree + 1])

    band = np.empty((count, width))
    band[:] = np.correlate(padded_ma, padded_ma[:width])
    band[:degree] = np.where(unfiltered, autocovariance, cross)[:count]
    factor, indefinite = lapack.dpbtrf(band.T, lower=1, overwrite_ab=1)
    if singular or indefinite:
        raise np.linalg.LinAlgError("the coefficients are too near a unit root")
    return factor
