"""scikit-learn's linear support-vector regression, for each output."""

import warnings
from functools import partial

import numpy as np
from grids import candidates
from lagged import Lagged
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVR

from netts_protocol import Setup, Values
from netts_protocol.toolkit.least_squares import Affine
from netts_protocol.toolkit.parameters import within
from netts_protocol.toolkit.worker_pool import map_on_cores


class Lsvr(Lagged):
    def __init__(self, setup: Setup) -> None:
        self.max_samples = within(setup, "max_samples", 2, 1_000_000)
        regression = partial(
            _support_vectors,
            cores=setup.threads,
            epsilon=within(setup, "epsilon", 0, 10),
            passes=within(setup, "passes", 1, 1_000_000),
        )
        penalties = candidates(setup, "penalties")
        super().__init__(setup, [partial(regression, penalty=penalty) for penalty in penalties])


def _support_vectors(
    features: Values, outputs: Values, cores: int, penalty: float, epsilon: float, passes: int
) -> Affine:
    model = LinearSVR(C=1 / (2 * penalty), epsilon=epsilon, max_iter=passes, random_state=0)
    shares = np.array_split(outputs.T, min(cores, outputs.shape[1]))
    fits = np.vstack(map_on_cores(cores, partial(_fit_each, model, features), shares))
    return Affine(fits[:, :-1].T, fits[:, -1])


def _fit_each(model: LinearSVR, features: Values, outputs: Values) -> Values:
    """A row of weights and the intercept for each output."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.array([[*model.fit(features, y).coef_, *model.intercept_] for y in outputs])
