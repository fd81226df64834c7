"""TimesFM 3, with the options of the library's own benchmark evaluator."""

import math
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from timesfm3 import TimesFM3Forecaster

from netts_protocol import Batch, Forecast, ParameterError, Setup, Unsupported
from netts_protocol.toolkit.torch_linear import replace_linears

# One pass gets at most this many values and windows, which bounds its memory.
_VALUES, _WINDOWS = 2**17, 64


def _load(folder: Path, device: str) -> TimesFM3Forecaster:
    try:
        with safe_open(folder / "model.safetensors", "pt") as file:
            stored = set(file.keys())
        forecaster = TimesFM3Forecaster.from_pretrained(str(folder), device=device)
        # The library leaves at random whatever a checkpoint lacks.
        if lacking := dict(forecaster.model.named_parameters()).keys() - stored:
            raise ValueError(f"it has no weight {min(lacking)}")
    except (OSError, SafetensorError, ValueError, TypeError) as error:
        raise ParameterError(
            f"the checkpoint is not TimesFM 3: {error}. Set checkpoint to a repository or folder "
            "where a TimesFM3Torch was saved."
        ) from None
    return forecaster


class TimesFM3:
    dtype = "float32"

    def __init__(self, setup: Setup) -> None:
        self.horizon = setup.task.horizon
        self.forecaster = _load(Path(setup.weights or ""), setup.device)
        self.parameter_count = sum(p.numel() for p in self.forecaster.model.parameters())
        replace_linears(self.forecaster.model)
        levels, wanted = self.forecaster.config.quantiles, (0.5, *setup.task.quantile_levels)
        if lacking := sorted(set(wanted) - set(levels)):
            raise Unsupported(f"the checkpoint has the quantiles {levels}, and not {lacking}")
        self.outputs = [levels.index(level) for level in wanted]

    def predict(self, batch: Batch) -> Forecast:
        inputs = batch.values, batch.past_covariates, batch.future_covariates
        size = self.horizon + sum(array[0].size for array in inputs if array is not None)
        self.forecaster.config.per_core_batch_size = min(_WINDOWS, math.ceil(_VALUES / size))
        # The library drops a leading gap and pads the rest to its neighbours' length, which
        # changes a forecast with future covariates. So only windows of one length go together.
        starts = np.isnan(batch.values).argmin(axis=1)
        outputs = np.empty((len(starts), len(self.outputs), self.horizon))
        for start in np.unique(starts):
            rows = np.flatnonzero(starts == start)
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
