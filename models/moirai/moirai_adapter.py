"""Moirai 2.0, at each window's true length."""

import math
from functools import partial
from pathlib import Path

import torch
from moirai_network import decode, load_network

from netts_protocol import Batch, Forecast, Setup, Unsupported
from netts_protocol.toolkit.torch_linear import replace_linears
from netts_protocol.toolkit.torch_passes import in_passes


class Moirai:
    dtype = "float32"

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.network = load_network(Path(setup.weights or "")).to(setup.device)
        self.parameter_count = sum(weight.numel() for weight in self.network.parameters())
        replace_linears(self.network)
        self.horizon = setup.task.horizon

        levels, wanted = list(self.network.quantile_levels), (0.5, *setup.task.quantile_levels)
        if not set(wanted) <= set(levels):
            raise Unsupported(f"the checkpoint gives only the quantiles {levels}")
        self.rows = [levels.index(level) for level in wanted]

        self.future_patches = math.ceil(self.horizon / self.network.patch_size)
        past_patches = self.network.max_seq_len - self.future_patches
        self.longest_context = past_patches * self.network.patch_size
        if past_patches < 1:
            longest = (self.network.max_seq_len - 1) * self.network.patch_size
            raise Unsupported(f"the checkpoint forecasts {longest} steps at most")

    def predict(self, batch: Batch) -> Forecast:
        past = torch.tensor(batch.values[:, -self.longest_context :], dtype=torch.float32)
        forecast = partial(decode, self.network, horizon=self.horizon)
        quantiles = in_passes(forecast, past, self._tokens(past.shape[1]), self.setup).numpy()
        return Forecast(quantiles[:, self.rows[0]], quantiles[:, self.rows[1:]])

    def _tokens(self, context: int) -> int:
        patches = math.ceil(context / self.network.patch_size) + self.future_patches
        if self.future_patches > self.network.num_predict_token:
            patches *= self.network.num_quantiles  # Each quantile is continued on its own.
        return patches
