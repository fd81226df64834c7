"""The architecture of TTM's releases 1 and 2, as a function of a checkpoint's tensors.

It starts without transformers. Within a level the state is (patch, window, feature), so that
mixing across patches and across features are both plain matrix products, with no transposes.
"""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn import functional

from netts_protocol import Setup

# Every option of granite-tsfm that changes the forward pass, at the default that is computed here.
_OPTIONS = {
    "architectures": ["TinyTimeMixerForPrediction"],
    "scaling": "std",
    "minimum_scale": 1e-5,
    "norm_mlp": "LayerNorm",
    "norm_eps": 1e-5,
    "mode": "common_channel",
    "decoder_mode": "common_channel",
    "use_decoder": True,
    "gated_attn": True,
    "gate_mode": "softmax",
}
_EXTRAS = (
    "categorical_vocab_size_list",
    "decoder_raw_residual",
    "enable_base_norm_always",
    "enable_forecast_channel_mixing",
    "fft_length",
    "masked_context_length",
    "multi_quantile_head",
    "multi_scale",
    "prediction_filter_length",
    "register_tokens",
    "self_attn",
    "use_positional_encoding",
    "use_register_context_gating",
)
# A checkpoint that leaves one of these to its default is the library's to interpret.
_SIZES = {
    "adaptive_patching_levels",
    "context_length",
    "d_model",
    "decoder_adaptive_patching_levels",
    "decoder_d_model",
    "decoder_num_layers",
    "frequency_token_vocab_size",
    "num_layers",
    "num_patches",
    "patch_length",
}
_PATCHES, _FEATURES = 0, 1


class FastMixer:
    """The fast implementation of Tiny Time Mixer."""

    @staticmethod
    def suits(config: dict[str, Any]) -> bool:
        """Whether the checkpoint has the architecture that is computed here."""
        return (
            config.keys() >= _SIZES
            and all(config.get(option, value) == value for option, value in _OPTIONS.items())
            and not any(config.get(extra) for extra in _EXTRAS)
            and config["num_patches"] > 1
        )

    def __init__(self, folder: Path, config: dict[str, Any], setup: Setup) -> None:
        self.config, self.horizon, device = config, setup.task.horizon, setup.device
        tensors = load_file(folder / "model.safetensors")
        self.weights = {name: tensor.to(device, torch.float32) for name, tensor in tensors.items()}
        for name, weight in self.weights.items():
            if weight.ndim == 2 and ".patch_mixer." not in name:
                self.weights[name] = weight.T.contiguous().T  # Small products run faster so.
        self.parameter_count = sum(tensor.numel() for tensor in tensors.values())

    def __call__(self, past: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
        """The forecasts of (window, step) contexts, in which NaN is a padded or missing step."""
        steps, context = past, past.shape[1]
        while steps.shape[1] < context + self.horizon:
            steps = torch.hstack([steps, self._next_steps(steps[:, -context:], tokens)])
        return steps[:, context : context + self.horizon]

    def _next_steps(self, steps: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
        past, observed = steps.nan_to_num(), ~steps.isnan()
        count = observed.sum(1, keepdim=True).clamp_min(1)
        mean = (past * observed).sum(1, keepdim=True) / count
        scale = (((past - mean) * observed).square().sum(1, keepdim=True) / count + 1e-5).sqrt()
        state = self._embed((past - mean) / scale, tokens)
        state = self._stack(state, "backbone.encoder.mlp_mixer_encoder", "")
        if self.config["decoder_d_model"] != self.config["d_model"]:
            state = self._linear(state, "decoder.adapter")
        state = self._stack(state, "decoder.decoder_block", "decoder_")
        return self._linear(state.flatten(1), "head.base_forecast_block") * scale + mean

    def _embed(self, past: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
        length = self.config["patch_length"]
        patches = past[:, past.shape[1] % length :].unflatten(1, (-1, length))
        state = self._linear(patches, "backbone.encoder.patcher")
        if not self.config.get("resolution_prefix_tuning"):
            return state
        name = "backbone.encoder.freq_mod"
        prefix = self._linear(self.weights[f"{name}.0.weight"][tokens], f"{name}.1")
        return torch.hstack([self._linear(functional.gelu(prefix), f"{name}.3")[:, None], state])

    def _stack(self, state: torch.Tensor, name: str, part: str) -> torch.Tensor:
        """Each level of adaptive patching cuts the same numbers into patches of another width."""
        shape, levels = state.shape, self.config[f"{part}adaptive_patching_levels"]
        adaptive = [f"{name}.mixers.{index}.mixer_layers" for index in range(levels)]
        for level in adaptive or [f"{name}.mixers"]:
            width = len(self.weights[f"{level}.0.feature_mixer.norm.norm.weight"])
            state = state.reshape(shape[0], -1, width).transpose(0, 1).contiguous()
            for layer in range(self.config[f"{part}num_layers"]):
                state = self._mix(state, f"{level}.{layer}.patch_mixer", _PATCHES)
                state = self._mix(state, f"{level}.{layer}.feature_mixer", _FEATURES)
            state = state.transpose(0, 1)
        return state.reshape(shape)

    def _mix(self, state: torch.Tensor, name: str, axis: int) -> torch.Tensor:
        normed = functional.layer_norm(state, state.shape[-1:], *self._pair(f"{name}.norm.norm"))
        matrix = normed.flatten(1) if axis == _PATCHES else normed.flatten(0, 1)
        hidden = functional.gelu(self._linear(matrix, f"{name}.mlp.fc1", axis))
        update = self._linear(hidden, f"{name}.mlp.fc2", axis)
        gate = self._linear(update, f"{name}.gating_block.attn_layer", axis).softmax(axis)
        return torch.addcmul(state.view_as(update), update, gate).view_as(state)

    def _linear(self, inputs: torch.Tensor, name: str, axis: int = _FEATURES) -> torch.Tensor:
        weight, bias = self._pair(name)
        if axis == _PATCHES:
            return torch.addmm(bias[:, None], weight, inputs)
        return functional.linear(inputs, weight, bias)

    def _pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
