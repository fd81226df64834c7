"""granite-tsfm's own network, with its recursive predictor for a horizon past the checkpoint's."""

from pathlib import Path

import torch
from torch import Tensor
from transformers.utils import logging
from tsfm_public import TinyTimeMixerForDecomposedPrediction, TinyTimeMixerForPrediction
from tsfm_public.toolkit import RecursivePredictor, RecursivePredictorConfig

from netts_protocol import Setup

_ARCHITECTURES = {
    "TinyTimeMixerForPrediction": TinyTimeMixerForPrediction,
    "TinyTimeMixerForDecomposedPrediction": TinyTimeMixerForDecomposedPrediction,
}


class LibraryMixer:
    """The library's implementation, which runs every variant, such as those of release 3."""

    def __init__(self, folder: Path, architecture: str, setup: Setup) -> None:
        if architecture not in _ARCHITECTURES:
            raise ValueError(f"it holds {architecture}")
        logging.disable_progress_bar()
        network, report = _ARCHITECTURES[architecture].from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, dtype=torch.float32
        )
        if report["missing_keys"]:  # The library has filled them with random numbers.
            raise KeyError(min(report["missing_keys"]))
        self.config, self.parameter_count = network.config.to_dict(), network.num_parameters()
        self.horizon, kept_steps = setup.task.horizon, network.config.prediction_filter_length
        self.steps_a_round = kept_steps or network.config.prediction_length
        rounds = RecursivePredictorConfig(network, self.horizon, self.steps_a_round, "mse")
        self.predictor = RecursivePredictor(rounds).to(setup.device)

    def __call__(self, past: Tensor, tokens: Tensor) -> Tensor:
        """The forecasts of (window, step) contexts, in which NaN is a padded or missing step."""
        future_shape = len(past), self.horizon + self.steps_a_round, 1
        output = self.predictor(
            past.nan_to_num()[..., None],
            past_observed_mask=~past.isnan()[..., None],
            future_observed_mask=past.new_ones(future_shape, dtype=torch.bool),
            freq_token=tokens,
            return_dict=True,
        )
        return output.prediction_outputs[:, : self.horizon, 0]
