"""timesfm's own call of TimesFM 2.5, with the options that NetTS was published with."""

import math
from pathlib import Path

import torch
from timesfm import ForecastConfig, TimesFM_2p5_200M_torch
from torch import Tensor

from netts_protocol import Setup

# The published runs padded each context to this length, and forecast 64 of them in a pass.
PADDED_CONTEXT = 1024
_STEPS_A_PASS = 64 * PADDED_CONTEXT


class LibraryCall:
    """The library's forecaster."""

    def __init__(self, folder: Path, setup: Setup) -> None:
        self.horizon = setup.task.horizon
        self.forecaster = TimesFM_2p5_200M_torch(torch_compile=False)
        self.model = self.forecaster.model
        # Left alone, it takes any GPU that it sees.
        self.model.device, self.model.device_count = torch.device(setup.device), 1
        self.forecaster.load_checkpoint(str(folder))
        self.parameter_count = sum(parameter.numel() for parameter in self.model.parameters())

    def __call__(self, contexts: Tensor) -> Tensor:
        """The deciles, as (windows, horizon, 9), of contexts that are padded with NaN."""
        count, width = len(contexts), max(contexts.shape[1], PADDED_CONTEXT)
        passes = math.ceil(count * width / _STEPS_A_PASS)
        options = ForecastConfig(
            max_context=width,
            max_horizon=self.horizon + -self.horizon % self.model.o,
            per_core_batch_size=math.ceil(count / passes),
            normalize_inputs=True,
            use_continuous_quantile_head=self.horizon <= self.model.os,
            force_flip_invariance=True,
            infer_is_positive=True,
            fix_quantile_crossing=True,
        )
        self.forecaster.compile(options)
        _, mean_and_deciles = self.forecaster.forecast(self.horizon, list(contexts.numpy()))
        return torch.from_numpy(mean_and_deciles[..., 1:])
