"""Tiny Time Mixer on windows of any shape: standardised, padded or cropped, and rolled."""

import json
from pathlib import Path
from typing import Any

import torch
from fast_mixer import FastMixer
from torch import Tensor
from torch.nn import functional

from netts_protocol import Batch, Forecast, Setup
from netts_protocol.toolkit.pretrained import (
    Pretrained,
    loading_checkpoint,
    usable_lookback,
    wants_library,
)
from netts_protocol.toolkit.torch_passes import in_passes

# The library's tokens by seconds a step: 1 to 30 minutes, an hour, a day, a week. 0 is unknown.
FREQUENCY_TOKENS = {60: 1, 120: 2, 300: 3, 600: 4, 900: 5, 1800: 6, 3600: 7, 86400: 8, 604800: 9}
# A window weighs as much in a pass as this many tokens of a transformer.
_TOKENS_A_WINDOW = 4


class TinyTimeMixer(Pretrained):
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        with loading_checkpoint(setup, "a single-channel Tiny Time Mixer") as folder:
            self.mixer = _load(folder, setup)
            self.context = self.mixer.config["context_length"]
            token = FREQUENCY_TOKENS.get(round(setup.task.step_seconds or 0), 0)
            self.token = token if token < self.mixer.config["frequency_token_vocab_size"] else 0
            # Weights that do not fit the config show only when they are used.
            self._run_mixer(torch.zeros(1, self.context, device=setup.device))
        self.parameter_count = self.mixer.parameter_count
        self.lookback, self.length_block = usable_lookback(setup, self.context), self.context
        if not isinstance(self.mixer, FastMixer):
            self.resolved_params = {"implementation": "library"}

    def forecast(self, batch: Batch) -> Forecast:
        past = torch.from_numpy(batch.values)
        mean = past.nanmean(1, keepdim=True).nan_to_num()
        deviation = (past - mean).square().nanmean(1, keepdim=True).sqrt()
        scale = torch.where(deviation > 0, deviation, 1.0)
        standardised = ((past - mean) / scale).float()
        padded = functional.pad(standardised, (self.context - batch.context, 0), value=torch.nan)
        future = in_passes(self._run_mixer, padded, _TOKENS_A_WINDOW, self.setup)
        return Forecast((future * scale + mean).numpy())

    @torch.inference_mode()
    def _run_mixer(self, past: Tensor) -> Tensor:
        return self.mixer(past, torch.full((len(past),), self.token, device=past.device))


def _load(folder: Path, setup: Setup) -> Any:
    config = json.loads((folder / "config.json").read_bytes())
    if not wants_library(setup) and FastMixer.suits(config):
        return FastMixer(folder, config, setup)
    from library_mixer import LibraryMixer  # Takes seconds to import.

    (architecture,) = config.get("architectures") or ["TinyTimeMixerForPrediction"]
    return LibraryMixer(folder, architecture, setup)
