"""Least squares with an intercept, at any number of ridge penalties for the price of one."""

from dataclasses import dataclass

import numpy as np

from netts_protocol import Values

# Directions with less than this share of the largest variance are rounding, as in scikit-learn.
_SMALLEST_VARIANCE = 1e-12


@dataclass(frozen=True)
class Affine:
    weights: Values
    intercepts: Values

    def __call__(self, features: Values) -> Values:
        return features @ self.weights + self.intercepts


class LeastSquares:
    """Decomposes the centred features' smaller Gram matrix, which is far quicker than an SVD."""

    def __init__(self, features: Values, outputs: Values) -> None:
        self._feature_means, self._output_means = features.mean(0), outputs.mean(0)
        centred, targets = features - self._feature_means, outputs - self._output_means
        self._wide = centred if len(centred) < centred.shape[1] else None
        if self._wide is None:
            gram, targets = centred.T @ centred, centred.T @ targets
        else:
            gram = centred @ centred.T
        variances, directions = np.linalg.eigh(gram)
        kept = variances > _SMALLEST_VARIANCE * variances[-1]
        self._variances, self._directions = variances[kept, None], directions[:, kept]
        self._projections = self._directions.T @ targets

    def solve(self, penalty: float = 0) -> Affine:
        """Where many maps fit equally well, the one with the smallest weights."""
        weights = self._directions @ (self._projections / (self._variances + penalty))
        if self._wide is not None:
            weights = self._wide.T @ weights
        return Affine(weights, self._output_means - self._feature_means @ weights)
