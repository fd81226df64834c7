"""TimesFM 3, with the options of the library's own benchmark evaluator."""

import math
from pathlib import Path

import numpy as np
from safetensors import safe_open
from timesfm3 import TimesFM3Forecaster

from netts_protocol import Batch, Forecast, Setup
from netts_protocol.toolkit.pretrained import (
    Pretrained,
    loading_checkpoint,
    median_and_quantiles,
    usable_lookback,
    wants_library,
)
from netts_protocol.toolkit.torch_linear import replace_linears

# One pass gets at most this many values and windows, which bounds its memory.
_VALUES, _WINDOWS = 2**17, 64


def _load(folder: Path, device: str) -> TimesFM3Forecaster:
    with safe_open(folder / "model.safetensors", "pt") as file:
        stored = set(file.keys())
    forecaster = TimesFM3Forecaster.from_pretrained(str(folder), device=device)
    # The library leaves at random whatever a checkpoint lacks.
    if lacking := dict(forecaster.model.named_parameters()).keys() - stored:
        raise KeyError(min(lacking))
    return forecaster


class TimesFM3(Pretrained):
    def __init__(self, setup: Setup) -> None:
        self.horizon, self.resolved_params = setup.task.horizon, {"implementation": "library"}
        with loading_checkpoint(setup, "TimesFM 3") as folder:
            self.forecaster = _load(folder, setup.device)
        self.parameter_count = sum(p.numel() for p in self.forecaster.model.parameters())
        self.outputs = median_and_quantiles(self.forecaster.config.quantiles, setup.task)
        self.lookback = usable_lookback(setup, self.forecaster.global_context)
        self.length_block = self.forecaster.config.input_patch_length
        if not wants_library(setup):
            replace_linears(self.forecaster.model)

    def forecast(self, batch: Batch) -> Forecast:
        inputs = batch.values, batch.past_covariates, batch.future_covariates
        size = self.horizon + sum(array[0].size for array in inputs if array is not None)
        self.forecaster.config.per_core_batch_size = min(_WINDOWS, math.ceil(_VALUES / size))
        # The library drops a leading gap and pads the rest to its neighbours' patches, which
        # changes a forecast with future covariates. So only equally many patches go together.
        lengths = batch.context - np.isnan(batch.values).argmin(axis=1)
        patches = np.ceil(lengths / self.length_block)
        outputs = np.empty((len(patches), len(self.outputs), self.horizon))
        for count in np.unique(patches):
            rows = np.flatnonzero(patches == count)
            values, past, future = (None if x is None else list(x[rows]) for x in inputs)
            forecasts = self.forecaster.predict_batch(
                values,
                self.horizon,
                past_only_covariates=past,
                past_future_covariates=future,
                return_quantiles=True,
                use_symmetric_averaging=True,
                make_positive=True,
            )
            outputs[rows] = [forecast.quantiles.T[self.outputs] for forecast in forecasts]
        return Forecast(outputs[:, 0], outputs[:, 1:])
