"""chronos-forecasting's own call, with its defaults, but with no window seeing another."""

import math
from typing import Any

import torch
from chronos import (
    Chronos2Model,
    Chronos2Pipeline,
    Chronos3Model,
    Chronos3Pipeline,
    ChronosBoltPipeline,
)
from chronos.chronos_bolt import ChronosBoltModelForForecasting
from chronos_checkpoint import Checkpoint
from torch import Tensor
from transformers.utils import logging

from netts_protocol import Batch, Setup

_CLASSES = {
    "Chronos2Model": (Chronos2Model, Chronos2Pipeline),
    "Chronos3Model": (Chronos3Model, Chronos3Pipeline),
    "ChronosBoltModelForForecasting": (ChronosBoltModelForForecasting, ChronosBoltPipeline),
}
# One call gets at most this many steps and windows, which bounds its memory.
_STEPS, _WINDOWS = 2**17, 256


class LibraryCall:
    """The library's pipeline for a checkpoint."""

    def __init__(self, checkpoint: Checkpoint, setup: Setup) -> None:
        self.outputs, self.horizon = checkpoint.outputs, setup.task.horizon
        logging.disable_progress_bar()
        network_class, pipeline_class = _CLASSES[checkpoint.architecture]
        self.network, report = network_class.from_pretrained(
            checkpoint.folder,
            device_map=setup.device,
            dtype=torch.float32,
            output_loading_info=True,
        )
        if report["missing_keys"]:  # The library has filled them with random numbers.
            raise KeyError(min(report["missing_keys"]))
        if network_class is Chronos2Model and not self.network.chronos_config.use_reg_token:
            raise ValueError("the library runs it only with use_reg_token")
        self.pipeline = pipeline_class(self.network)

    def __call__(self, batch: Batch) -> Tensor:
        """The checkpoint's chosen outputs, as (windows times channels, outputs, horizon)."""
        channels = batch.values[0].size // batch.context
        size = min(_WINDOWS, math.ceil(_STEPS / channels / (batch.context + self.horizon)))
        starts = range(0, len(batch.windows), size)
        parts = (batch.part(slice(start, start + size)) for start in starts)
        return torch.cat([self._predict(part)[:, self.outputs] for part in parts])

    def _predict(self, batch: Batch) -> Tensor:
        if isinstance(self.pipeline, ChronosBoltPipeline):
            return self.pipeline.predict(torch.from_numpy(batch.values), self.horizon)
        windows = [_window(batch, row) for row in range(len(batch.windows))]
        # The library's batch size counts covariates too, so the bound on memory holds with them.
        forecasts = self.pipeline.predict(
            windows, self.horizon, batch_size=len(windows), cross_learning=False
        )
        return torch.cat(forecasts)


def _window(batch: Batch, row: int) -> dict[str, Any]:
    context, past, future = batch.context, {}, {}
    if batch.past_covariates is not None:
        past = {f"past {k}": values for k, values in enumerate(batch.past_covariates[row])}
    if batch.future_covariates is not None:
        for k, values in enumerate(batch.future_covariates[row]):
            past[f"known {k}"], future[f"known {k}"] = values[:context], values[context:]
    return {"target": batch.values[row], "past_covariates": past, "future_covariates": future}
