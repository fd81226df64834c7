"""Keeps a small swing on a high level, which float32 would round away."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from netts_protocol import Batch, Forecast, Values

# Up to this ratio of level to range, float32 cuts the range into 8,000 steps or more.
_HIGHEST_LEVEL = 1000


def high_level(values: Values) -> Values:
    """The middle of each row's range where that is too high for float32, and 0 for other rows.

    A row lies along the last axis, which is kept with a length of 1. NaN is a missing value.
    """
    lowest = np.fmin.reduce(values, axis=-1, keepdims=True)
    swing = np.fmax.reduce(values, axis=-1, keepdims=True) - lowest
    middle = lowest + swing / 2
    return np.where(np.abs(middle) > _HIGHEST_LEVEL * swing, middle, 0.0)


def predict_without_levels(predict: Callable[[Batch], Forecast], batch: Batch) -> Forecast:
    """Call `predict` with each high level taken off, and add the targets' back in float64.

    Every target and covariate of every window has its own level, which is read from the context.
    """

    def lowered(covariates: Values | None) -> Values | None:
        if covariates is None:
            return None
        return covariates - high_level(covariates[..., : batch.context])

    level = high_level(batch.values)
    forecast = predict(
        replace(
            batch,
            values=batch.values - level,
            past_covariates=lowered(batch.past_covariates),
            future_covariates=lowered(batch.future_covariates),
        )
    )
    quantiles = None if forecast.quantiles is None else forecast.quantiles + level[..., None]
    return replace(forecast, point=forecast.point + level, quantiles=quantiles)
