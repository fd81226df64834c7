"""Prophet through the library's own `fit` and `predict`."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from per_window import FitError, Prediction, Window

from netts_protocol import Task, Values

# On import, Prophet logs an error for each plotting library that is not installed.
logging.getLogger("prophet.plot").disabled = True

import prophet  # noqa: E402

DRAWS = 1000


@dataclass(frozen=True)
class Settings:
    """The country whose holidays a model has, and the arguments of the library's constructor."""

    country: str | None
    n_changepoints: int
    changepoint_prior_scale: float
    seasonality_prior_scale: float
    seasonality_mode: str

    def new_model(self) -> prophet.Prophet:
        model = prophet.Prophet(
            n_changepoints=self.n_changepoints,
            changepoint_prior_scale=self.changepoint_prior_scale,
            seasonality_prior_scale=self.seasonality_prior_scale,
            seasonality_mode=self.seasonality_mode,
            uncertainty_samples=DRAWS,
        )
        if self.country is not None:
            model.add_country_holidays(self.country)
        return model


def model_and_frames(
    settings: Settings, values: Values, times: NDArray[np.datetime64], covariates: Values
) -> tuple[prophet.Prophet, pd.DataFrame, pd.DataFrame]:
    """A new model with a regressor for each covariate, and the context's and horizon's frames."""
    model, context = settings.new_model(), len(values)
    frame = pd.DataFrame({"ds": times})
    for index, covariate in enumerate(covariates):
        model.add_regressor(f"covariate{index}")
        frame[f"covariate{index}"] = _without_gaps(covariate, context)
    return model, frame[:context].assign(y=values), frame[context:].copy()


def forecast(settings: Settings, task: Task, window: Window) -> Prediction:
    model, past, future = model_and_frames(settings, window.values, window.times, window.covariates)
    try:
        model.fit(past)
    except RuntimeError as error:
        raise FitError from error
    # The library draws from NumPy's global state, which other windows have moved.
    np.random.seed(0)
    draws = model.predictive_samples(future)["yhat"]
    point = model.predict(future)["yhat"].to_numpy()
    return Prediction(point, np.quantile(draws, task.quantile_levels, axis=1))


def _without_gaps(covariate: Values, context: int) -> Values:
    known = covariate[:context][~np.isnan(covariate[:context])]
    return np.where(np.isnan(covariate), known.mean() if len(known) else 0.0, covariate)
