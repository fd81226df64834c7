"""Chronos-2, Chronos-3 and Chronos-Bolt. No window ever sees another."""

from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

import torch
from chronos_checkpoint import Checkpoint
from chronos_univariate import Univariate
from torch import Tensor

from netts_protocol import Batch, Forecast, Setup
from netts_protocol.toolkit.pretrained import (
    Pretrained,
    loading_checkpoint,
    usable_lookback,
    wants_library,
)
from netts_protocol.toolkit.torch_linear import replace_linears


class _Chronos(Pretrained):
    architecture: ClassVar[str]

    def __init__(self, setup: Setup) -> None:
        self.setup, self.fast = setup, None
        with loading_checkpoint(setup, self.architecture) as folder:
            self.checkpoint = checkpoint = Checkpoint(folder, self.architecture, setup.task)
            if not wants_library(setup) and Univariate.suits(checkpoint, setup.task):
                self.fast = Univariate(checkpoint, setup)
        self.parameter_count, self.length_block = checkpoint.parameter_count, checkpoint.patch
        self.lookback = usable_lookback(setup, checkpoint.longest_context)
        if self.fast:
            # The task does not say whether its requests will have covariates.
            self.resolved_params = {"implementation_with_covariates": "library"}
        else:
            self.resolved_params = {"implementation": "library"}
            _ = self.library  # Loading belongs to the start, not to the first forecast.

    @cached_property
    def library(self) -> Callable[[Batch], Tensor]:
        from chronos_library import LibraryCall  # Takes seconds to import.

        with loading_checkpoint(self.setup, self.architecture):
            library = LibraryCall(self.checkpoint, self.setup)
        if not wants_library(self.setup):
            replace_linears(library.network)
        return library

    def forecast(self, batch: Batch) -> Forecast:
        contexts = batch.values.reshape(-1, batch.context)
        has_covariates = batch.past_covariates is not None or batch.future_covariates is not None
        if self.fast and len(contexts) == len(batch.windows) and not has_covariates:
            outputs = self.fast(torch.from_numpy(contexts).float())
        else:
            outputs = self.library(batch)
        shaped = outputs.unflatten(0, batch.values.shape[:-1]).numpy()
        return Forecast(shaped[..., 0, :], shaped[..., 1:, :])


class Chronos2(_Chronos):
    architecture = "Chronos2Model"


class Chronos3(_Chronos):
    architecture = "Chronos3Model"


class ChronosBolt(_Chronos):
    architecture = "ChronosBoltModelForForecasting"
