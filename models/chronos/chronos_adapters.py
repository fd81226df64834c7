"""Chronos-2, Chronos-3 and Chronos-Bolt. No window ever sees another."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from chronos_checkpoint import Checkpoint
from chronos_univariate import Univariate
from numpy.typing import NDArray
from torch import Tensor

from netts_protocol import Batch, Forecast, Setup
from netts_protocol.toolkit.torch_linear import replace_linears

Rows = NDArray[np.intp]

# One call of the library gets at most this many steps and windows, which bounds its memory.
_STEPS, _WINDOWS = 2**17, 256


class _Chronos(ABC):
    dtype = "float32"
    architecture: ClassVar[str]
    pipeline_class: ClassVar[str]

    def __init__(self, setup: Setup) -> None:
        self.setup, self.horizon = setup, setup.task.horizon
        self.checkpoint = Checkpoint(setup, self.architecture)
        self.parameter_count = self.checkpoint.parameter_count
        self.shortcut = self.make_shortcut()
        if self.shortcut is None:
            _ = self.pipeline  # Loading belongs to the start, not to the first forecast.

    def make_shortcut(self) -> Univariate | None:
        """What forecasts the windows that have no gaps and no covariates, if not the library."""
        return None

    @abstractmethod
    def call_library(self, batch: Batch, rows: Rows) -> Tensor:
        """All the model's quantiles, as (rows times channels, levels, horizon)."""

    @cached_property
    def pipeline(self) -> Any:
        import chronos
        from transformers.utils import logging

        logging.disable_progress_bar()
        pipeline = getattr(chronos, self.pipeline_class).from_pretrained(
            str(self.checkpoint.folder), device_map=self.setup.device, dtype=torch.float32
        )
        replace_linears(pipeline.model)
        return pipeline

    def predict(self, batch: Batch) -> Forecast:
        *leading, context = batch.values.shape
        values = batch.values.reshape(len(batch.values), -1, context)
        count, channels, _ = values.shape
        outputs = torch.empty(count, channels, len(self.checkpoint.outputs), self.horizon)
        left = np.arange(count)
        plain = channels == 1 and batch.past_covariates is None and batch.future_covariates is None
        if self.shortcut and plain:
            whole = ~np.isnan(values).any(axis=(1, 2))
            if whole.any():
                outputs[left[whole], 0] = self.shortcut(torch.from_numpy(values[whole, 0]).float())
            left = left[~whole]
        size = min(_WINDOWS, math.ceil(_STEPS / channels / (context + self.horizon)))
        for start in range(0, len(left), size):
            rows = left[start : start + size]
            forecasts = self.call_library(batch, rows)[:, self.checkpoint.outputs]
            outputs[rows] = forecasts.unflatten(0, (len(rows), channels))
        shaped = outputs.reshape(*leading, -1, self.horizon).numpy()
        return Forecast(shaped[..., 0, :], shaped[..., 1:, :])


class ChronosBolt(_Chronos):
    architecture, pipeline_class = "ChronosBoltModelForForecasting", "ChronosBoltPipeline"

    def call_library(self, batch: Batch, rows: Rows) -> Tensor:
        return self.pipeline.predict(torch.from_numpy(batch.values[rows]), self.horizon)


class _WithCovariates(_Chronos):
    def call_library(self, batch: Batch, rows: Rows) -> Tensor:
        windows = [_window(batch, row) for row in rows]
        # The library's batch size counts covariates too, so the bound on memory holds with them.
        forecasts = self.pipeline.predict(
            windows, self.horizon, batch_size=len(rows), cross_learning=False
        )
        return torch.cat(forecasts)


def _window(batch: Batch, row: int) -> dict[str, Any]:
    context = batch.values.shape[-1]
    past, future = {}, {}
    if batch.past_covariates is not None:
        past = {f"past {k}": values for k, values in enumerate(batch.past_covariates[row])}
    if batch.future_covariates is not None:
        for k, values in enumerate(batch.future_covariates[row]):
            past[f"known {k}"], future[f"known {k}"] = values[:context], values[context:]
    return {"target": batch.values[row], "past_covariates": past, "future_covariates": future}


class Chronos2(_WithCovariates):
    architecture, pipeline_class = "Chronos2Model", "Chronos2Pipeline"

    def make_shortcut(self) -> Univariate | None:
        if Univariate.suits(self.checkpoint, self.horizon):
            return Univariate(self.checkpoint, self.setup)
        return None


class Chronos3(_WithCovariates):
    architecture, pipeline_class = "Chronos3Model", "Chronos3Pipeline"
