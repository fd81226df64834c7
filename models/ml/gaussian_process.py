"""The posterior mean of a Gaussian process, which is kernel ridge regression."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np
from grids import candidates
from lagged import Lagged, Predictor

from netts_protocol import Setup, Values
from netts_protocol.toolkit.parameters import within


@dataclass(frozen=True)
class _Known:
    features: Values

    @cached_property
    def _norms(self) -> Values:
        return _squared_norms(self.features)

    def distances(self, features: Values) -> Values:
        """Mean squares over the features, so that one grid suits every look-back and width."""
        squares = _squared_norms(features)[:, None] - 2 * (features @ self.features.T) + self._norms
        return squares.clip(0) / features.shape[1]


class GaussianProcess(Lagged):
    def __init__(self, setup: Setup) -> None:
        self.max_samples = within(setup, "max_samples", 2, 10_000)
        grid = product(*(candidates(setup, name) for name in ("bandwidths", "noises")))
        super().__init__(setup, [partial(_condition, bandwidth=b, noise=n) for b, n in grid])

    def prepare(self, features: Values, outputs: Values) -> tuple[_Known, Values, Values]:
        known = _Known(features)
        return known, known.distances(features), outputs


def _condition(
    known: _Known, distances: Values, outputs: Values, bandwidth: float, noise: float
) -> Predictor:
    covariance = _kernel(distances, bandwidth)
    np.fill_diagonal(covariance, 1 + noise)
    weights = np.linalg.solve(covariance, outputs).astype(float)
    return partial(_mean, known, bandwidth, weights)


def _mean(known: _Known, bandwidth: float, weights: Values, features: Values) -> Values:
    return _kernel(known.distances(features), bandwidth) @ weights


def _kernel(distances: Values, bandwidth: float) -> Values:
    return np.exp(distances / (-2 * bandwidth**2))


def _squared_norms(rows: Values) -> Values:
    return np.einsum("ij,ij->i", rows, rows)
