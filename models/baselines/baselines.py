"""Forecasts that every model should beat."""

from abc import ABC, abstractmethod

import numpy as np

from netts_protocol import Batch, Forecast, Setup, Unsupported, Values
from netts_protocol.toolkit.naive import seasonal_naive


class SeasonalNaive:
    def __init__(self, setup: Setup) -> None:
        self.task = setup.task
        self.lookback = self.task.season
        if self.task.context is not None and self.task.context < self.task.season:
            raise Unsupported(
                f"a context of {self.task.context} is shorter than the season of {self.task.season}"
            )

    def predict(self, batch: Batch) -> Forecast:
        point = seasonal_naive(self.task, batch.values)
        if batch.values.shape[-1] < self.task.season:
            return Forecast(point, status=["fallback"] * len(point))
        return Forecast(point)


class _Flat(ABC):
    """Forecasts one level for the whole horizon."""

    def __init__(self, setup: Setup) -> None:
        self.horizon = setup.task.horizon

    @abstractmethod
    def level(self, contexts: Values) -> Values:
        """One value for each window."""

    def predict(self, batch: Batch) -> Values:
        return np.repeat(self.level(batch.values)[:, None], self.horizon, axis=1)


class Naive(_Flat):
    lookback = 1

    def level(self, contexts: Values) -> Values:
        return contexts[:, -1]


class Mean(_Flat):
    def level(self, contexts: Values) -> Values:
        return np.mean(contexts, axis=1)


class Median(_Flat):
    def level(self, contexts: Values) -> Values:
        return np.median(contexts, axis=1)


class Zero(_Flat):
    lookback = 1

    def level(self, contexts: Values) -> Values:
        return np.zeros(len(contexts))
