"""All of a Prophet model that depends on a window's clock and covariates, not on its values."""

import json
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from per_window import Window
from prophet_library import DRAWS, Settings, model_and_frames

from netts_protocol import Values


@dataclass(frozen=True)
class Design:
    """The Stan program's data but for the values, and the horizon's terms with a row for each step.

    Time runs from 0 to 1 over the observed context.
    """

    stan_data: str
    time: Values
    time_since_changepoints: Values
    additive_features: Values
    multiplicative_features: Values
    unit_trend_draws: Values
    unit_noise_draws: Values


def design_for(settings: Settings, window: Window) -> Design:
    return _design(
        settings,
        window.times.astype("datetime64[us]").tobytes(),
        np.isnan(window.values).tobytes(),
        window.covariates.tobytes(),
    )


@lru_cache(maxsize=4)
def _design(settings: Settings, times: bytes, missing: bytes, covariates: bytes) -> Design:
    """Takes arrays as their bytes, which a cache can compare."""
    clock = np.frombuffer(times, "datetime64[us]")
    placeholders = np.where(np.frombuffer(missing, bool), np.nan, 0.0)
    model, past, future = model_and_frames(
        settings, placeholders, clock, np.frombuffer(covariates).reshape(-1, len(clock))
    )
    inputs = model.preprocess(past)
    data = {name: np.asarray(value).tolist() for name, value in vars(inputs).items() if name != "y"}

    future = model.setup_dataframe(future)
    features = model.make_all_seasonality_features(future)[0].to_numpy()
    time = future["t"].to_numpy()
    step = np.diff(time if len(time) > 1 else data["t"]).mean()
    # Fixed draws make the quantiles a function of the window, whatever the seed.
    random = np.random.default_rng(0)
    return Design(
        stan_data=json.dumps(data)[1:-1],
        time=time,
        time_since_changepoints=time[:, None] - inputs.t_change,
        additive_features=features * data["s_a"],
        multiplicative_features=features * data["s_m"],
        unit_trend_draws=_trend_draws(random, len(time), step, len(model.changepoints)),
        unit_noise_draws=random.standard_normal((len(time), DRAWS)),
    )


def _trend_draws(random: np.random.Generator, horizon: int, step: float, changes: int) -> Values:
    """Paths whose slope changes as often as it could in the context, by 1 on average."""
    happens = random.random((horizon, DRAWS)) < changes * step
    shifts = np.zeros(happens.shape)
    shifts[happens] = random.laplace(size=np.count_nonzero(happens))
    slopes = shifts.cumsum(axis=0) - shifts / 2  # A change falls in the middle of its step.
    return slopes.cumsum(axis=0) * step
