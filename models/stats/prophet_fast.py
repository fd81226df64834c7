"""Prophet from features that windows share, and a direct run of the library's Stan program."""

import numpy as np
from per_window import Prediction, Window
from prophet_design import Design, design_for
from prophet_library import Settings
from prophet_stan import optimise

from netts_protocol import Task, Values


def forecast(settings: Settings, task: Task, window: Window) -> Prediction:
    design = design_for(settings, window)
    observed = window.values[~np.isnan(window.values)]
    scale = np.abs(observed).max()
    scaled = observed / scale
    start = {
        "k": scaled[-1] - scaled[0],
        "m": scaled[0],
        "delta": [0.0] * design.time_since_changepoints.shape[1],
        "beta": [0.0] * design.additive_features.shape[1],
        "sigma_obs": 1.0,
    }
    mode = optimise(design.stan_data, scaled, start)

    trend = mode["m"] + mode["k"] * design.time + design.time_since_changepoints @ mode["delta"]
    gain = 1 + design.multiplicative_features @ mode["beta"]
    point = trend * gain + design.additive_features @ mode["beta"]
    offsets = _quantile_offsets(design, mode, gain, np.array(task.quantile_levels))
    return Prediction(point * scale, (point + offsets) * scale)


def _quantile_offsets(
    design: Design, mode: dict[str, Values], gain: Values, levels: Values
) -> Values:
    trend_errors = design.unit_trend_draws * (gain * np.abs(mode["delta"]).mean())[:, None]
    # Errors are symmetric, so their sizes give both tails, and the median is the point forecast.
    sizes = np.sort(np.abs(trend_errors + mode["sigma_obs"] * design.unit_noise_draws))
    ranks = np.rint(np.abs(2 * levels - 1) * (sizes.shape[1] - 1)).astype(int)
    return (np.sign(levels - 0.5) * sizes[:, ranks]).T
