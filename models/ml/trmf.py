"""Temporal regularised matrix factorisation (Yu, Rao and Dhillon, NeurIPS 2016).

A series Y of (channels, steps) is loadings F times factors X. Each factor follows its own
autoregression, with weights W and errors E. F, X and W take turns to minimise

    |Y - F X|² + penalty (|E|² + |F|² + SHRINKAGE (|X|² + |W|²)).
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from per_series import Forecaster, PerSeries
from scipy.linalg import solve
from scipy.sparse.linalg import LinearOperator, cg

from netts_protocol import ParameterError, Setup, Unsupported, Values
from netts_protocol.toolkit.parameters import within

SHRINKAGE = 1e-3
_FEWEST_DEFAULT_LAGS = 8
_STEPS_IN_TRAINING, _STEPS_IN_FORECASTING = 10, 200


class Trmf(PerSeries):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if self.lookback < 2:
            raise Unsupported("a look-back of one step holds no lag. Give a longer one")
        self._rank = within(setup, "rank", 1, 256)
        self._penalty = within(setup, "penalty", 1e-6, 1e6)
        self._iterations = within(setup, "iterations", 1, 1000)
        usual = min(max(setup.task.season, _FEWEST_DEFAULT_LAGS), self.lookback // 2)
        self._lags = within(setup, "lags", 0, 2000) or usual
        if self._lags >= self.lookback:
            raise ParameterError(
                f"lags is {self._lags}. Use fewer than the look-back, which is {self.lookback}."
            )

    def learn(self, series: Values, train_end: int) -> Forecaster | None:
        if train_end <= 2 * self._lags:
            return None
        model, _ = factorise(
            series[:, :train_end], self._rank, self._lags, self._penalty, self._iterations
        )
        return partial(model.forecast, self.setup.task.horizon)


@dataclass(frozen=True)
class Factorisation:
    """`weights` is (factors, lags), with the oldest lag first."""

    loadings: Values
    weights: Values
    penalty: float

    def factors(self, series: Values, start: Values, steps: int) -> Values:
        """The best factors for these loadings and weights, by conjugate gradients."""
        filters = np.column_stack([-self.weights, np.ones(len(self.weights))])
        gram = _gram(self.loadings, self.penalty * SHRINKAGE)
        within_step = np.linalg.inv(gram + self.penalty * np.diag(np.square(filters).sum(axis=1)))

        def hessian_times(flat: Values) -> Values:
            factors = flat.reshape(start.shape)
            temporal = [
                np.convolve(np.correlate(factor, taps), taps)
                for factor, taps in zip(factors, filters, strict=True)
            ]
            return gram @ factors + self.penalty * np.array(temporal)

        operator = partial(LinearOperator, (start.size, start.size), dtype=float)
        solution, _ = cg(
            operator(hessian_times),
            (self.loadings.T @ series).ravel(),
            start.ravel(),
            rtol=1e-8,
            maxiter=steps,
            M=operator(lambda flat: within_step @ flat.reshape(start.shape)),
        )
        return solution.reshape(start.shape)

    def forecast(self, horizon: int, window: Values) -> Values:
        (rank, lags), length = self.weights.shape, window.shape[1]
        path = np.zeros((rank, length + horizon))
        path[:, :length] = self.factors(window, path[:, :length], _STEPS_IN_FORECASTING)
        for step in range(length, length + horizon):
            path[:, step] = np.vecdot(self.weights, path[:, step - lags : step])
        return self.loadings @ path[:, length:]


def factorise(
    series: Values, rank: int, lags: int, penalty: float, iterations: int
) -> tuple[Factorisation, Values]:
    """The model and its factors, starting from the principal components."""
    _, sizes, directions = np.linalg.svd(series, full_matrices=False)
    factors = sizes[:rank, None] * directions[:rank]
    for _ in range(iterations):
        loadings = _ridge(factors.T, series.T, penalty).T
        spans = sliding_window_view(factors, lags + 1, axis=1)
        weights = np.array([_ridge(span[:, :-1].copy(), span[:, -1], SHRINKAGE) for span in spans])
        model = Factorisation(loadings, weights, penalty)
        factors = model.factors(series, factors, _STEPS_IN_TRAINING)
    return model, factors


def _gram(features: Values, penalty: float) -> Values:
    return features.T @ features + penalty * np.eye(features.shape[1])


def _ridge(features: Values, outputs: Values, penalty: float) -> Values:
    return solve(_gram(features, penalty), features.T @ outputs, assume_a="pos")
