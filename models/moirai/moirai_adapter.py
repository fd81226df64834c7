"""Moirai 2.0 through uni2ts's own call, at each window's true length."""

import math

import torch
from torch import Tensor
from uni2ts.model.moirai2 import Moirai2Forecast, Moirai2Module

from netts_protocol import Batch, Forecast, Setup, Unsupported
from netts_protocol.toolkit.pretrained import (
    Pretrained,
    loading_checkpoint,
    median_and_quantiles,
    usable_lookback,
)
from netts_protocol.toolkit.torch_passes import in_passes


class Moirai(Pretrained):
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        with loading_checkpoint(setup, "Moirai 2.0") as folder:
            # Unless it is strict, it leaves at random whatever a checkpoint lacks.
            self.network = Moirai2Module.from_pretrained(folder, strict=True)
        self.network.to(setup.device)
        self.parameter_count = sum(weight.numel() for weight in self.network.parameters())
        self.outputs = median_and_quantiles(self.network.quantile_levels, setup.task)

        self.length_block = patch = self.network.patch_size
        self.future_patches = math.ceil(setup.task.horizon / patch)
        past_patches = self.network.max_seq_len - self.future_patches
        if past_patches < 1:
            longest = (self.network.max_seq_len - 1) * patch
            raise Unsupported(f"the checkpoint forecasts {longest} steps at most")
        self.lookback = usable_lookback(setup, past_patches * patch)

    def forecast(self, batch: Batch) -> Forecast:
        forecaster = Moirai2Forecast(
            module=self.network,
            prediction_length=self.setup.task.horizon,
            context_length=batch.context,
            target_dim=1,
            feat_dynamic_real_dim=0,
            past_feat_dynamic_real_dim=0,
        ).to(self.setup.device)

        def call_library(contexts: Tensor) -> Tensor:
            return torch.from_numpy(forecaster.predict(list(contexts.cpu().numpy())))

        contexts = torch.from_numpy(batch.values).float()
        quantiles = in_passes(call_library, contexts, self._tokens(batch.context), self.setup)
        outputs = quantiles[:, self.outputs].numpy()
        return Forecast(outputs[:, 0], outputs[:, 1:])

    def _tokens(self, context: int) -> int:
        patches = math.ceil(context / self.network.patch_size) + self.future_patches
        if self.future_patches > self.network.num_predict_token:
            patches *= self.network.num_quantiles  # Each quantile is continued on its own.
        return patches
