"""Linear maps of the lags, by least squares."""

from functools import partial

from grids import candidates
from lagged import Lagged

from netts_protocol import Setup, Values
from netts_protocol.toolkit.least_squares import LeastSquares


class _Linear(Lagged):
    def prepare(self, features: Values, outputs: Values) -> tuple[LeastSquares]:
        return (LeastSquares(features, outputs),)


class LinearRegression(_Linear):
    trains_on_validation = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, [partial(LeastSquares.solve)])


class Lridge(_Linear):
    def __init__(self, setup: Setup) -> None:
        penalties = candidates(setup, "penalties")
        super().__init__(setup, [partial(LeastSquares.solve, penalty=p) for p in penalties])
