"""Chronos-2's forward pass for windows of one channel and no covariates, without its idle work."""

import math
from typing import Any

import numpy as np
import torch
from chronos_checkpoint import Checkpoint
from torch import Tensor
from torch.nn import functional

from netts_protocol import Setup, Task
from netts_protocol.toolkit.torch_linear import Linear
from netts_protocol.toolkit.torch_passes import in_passes

_SLAB = 64
_FLAT_SCALE = 1e-5  # the library's scale for a constant context
# The settings of the published network. A checkpoint that leaves one to its default, or has
# another forecasting setting, is the library's to interpret.
_NETWORK_SETTINGS = {"d_kv", "num_layers", "num_heads", "layer_norm_epsilon", "rope_theta"}
_FORECASTING_SETTINGS = {
    "context_length",
    "input_patch_size",
    "input_patch_stride",
    "max_output_patches",
    "output_patch_size",
    "quantiles",
    "time_encoding_scale",
    "use_arcsinh",
    "use_reg_token",
}


class _AfterRelu:
    """ReLU and a linear map. Few units fire, so a CPU adds up only their weights."""

    def __init__(self, weight: Tensor) -> None:
        # Narrow slabs of outputs, whose weights stay in a core's cache.
        parts = weight.T.split(_SLAB if weight.is_cpu else len(weight), dim=1)
        self.slabs = [part.contiguous() for part in parts]

    def __call__(self, x: Tensor) -> Tensor:
        if not x.is_cpu:
            return x.relu_() @ self.slabs[0]
        flat, units = x.flatten(), x.shape[-1]
        firing = torch.from_numpy(np.flatnonzero(flat.numpy() > 0))
        starts = torch.searchsorted(firing, torch.arange(0, len(flat), units))
        unit, strength = firing % units, flat[firing]
        sums = [
            functional.embedding_bag(unit, slab, starts, mode="sum", per_sample_weights=strength)
            for slab in self.slabs
        ]
        return torch.cat(sums, dim=1).unflatten(0, x.shape[:-1])


def _normalise(x: Tensor, epsilon: float) -> Tensor:
    """RMS norm without its gain, which is folded into the map that follows."""
    mean_square = torch.linalg.vector_norm(x, dim=-1, keepdim=True).square() / x.shape[-1]
    return x * torch.rsqrt(mean_square + epsilon)


class _Block:
    def __init__(self, weights: dict[str, Tensor], config: dict[str, Any]) -> None:
        self.heads, self.epsilon = config["num_heads"], config["layer_norm_epsilon"]
        time, group, feed = (_under(weights, f"layer.{index}.") for index in range(3))
        query, key, value = (
            time[f"self_attention.{name}.weight"] * time["layer_norm.weight"] for name in "qkv"
        )
        self.query, self.key = (Linear(self._pair_up(weight)) for weight in (query, key))
        self.value, self.out = Linear(value), Linear(time["self_attention.o.weight"])
        # Alone in its group, a window attends to itself only: that is one linear map.
        alone = group["self_attention.o.weight"] @ group["self_attention.v.weight"]
        self.group = Linear(alone * group["layer_norm.weight"])
        self.widen = Linear(feed["mlp.wi.weight"] * feed["layer_norm.weight"])
        self.narrow = _AfterRelu(feed["mlp.wo.weight"])

    def _pair_up(self, weight: Tensor) -> Tensor:
        """Put the outputs that rotate together side by side, to be read as complex numbers."""
        return weight.unflatten(0, (self.heads, 2, -1)).transpose(1, 2).reshape(weight.shape)

    def _rotated(self, x: Tensor, turns: Tensor) -> Tensor:
        torch.view_as_complex(x.unflatten(-1, (self.heads, -1, 2))).mul_(turns[-x.shape[1] :])
        return x

    def __call__(self, x: Tensor, turns: Tensor, visible: Tensor | None, keep: int) -> Tensor:
        """The new states of the last `keep` tokens, which attend to the `visible` ones, or all."""
        normal = _normalise(x, self.epsilon)
        query = self._rotated(self.query(normal[:, -keep:]), turns)
        key, value = self._rotated(self.key(normal), turns), self.value(normal)
        by_head = (t.unflatten(-1, (self.heads, -1)).transpose(1, 2) for t in (query, key, value))
        mixed = functional.scaled_dot_product_attention(*by_head, attn_mask=visible, scale=1.0)
        x = self.out(mixed.transpose(1, 2).flatten(2)).add_(x[:, -keep:])
        x += self.group(_normalise(x, self.epsilon))
        return x.add_(self.narrow(self.widen(_normalise(x, self.epsilon))))


class _Residual:
    def __init__(self, weights: dict[str, Tensor]) -> None:
        self.hidden, self.output, self.skip = (
            Linear(weights[f"{name}_layer.weight"], weights[f"{name}_layer.bias"])
            for name in ("hidden", "output", "residual")
        )

    def __call__(self, x: Tensor) -> Tensor:
        return self.output(self.hidden(x).relu_()) + self.skip(x)


def _under(weights: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): w for name, w in weights.items() if name.startswith(prefix)}


class Univariate:
    """The fast implementation of Chronos-2."""

    @staticmethod
    def suits(checkpoint: Checkpoint, task: Task) -> bool:
        """Whether one pass does the task, in a network built like the published ones."""
        config, shape = checkpoint.config, checkpoint.config["chronos_config"]
        return (
            checkpoint.architecture == "Chronos2Model"
            and task.channels == 1
            and config.keys() >= _NETWORK_SETTINGS
            and shape.keys() == _FORECASTING_SETTINGS
            and config.get("feed_forward_proj") == config.get("dense_act_fn") == "relu"
            and shape["use_reg_token"]
            and shape["input_patch_stride"] == shape["input_patch_size"]
            and task.horizon <= shape["max_output_patches"] * shape["output_patch_size"]
        )

    def __init__(self, checkpoint: Checkpoint, setup: Setup) -> None:
        self.config, self.outputs = checkpoint.config, checkpoint.outputs
        self.setup, device = setup, setup.device
        self.shape = self.config["chronos_config"]
        self.patch = self.shape["input_patch_size"]
        weights = {name: w.to(device, torch.float32) for name, w in checkpoint.tensors().items()}
        self.embed = _Residual(_under(weights, "input_patch_embedding."))
        self.blocks = [
            _Block(_under(weights, f"encoder.block.{index}."), self.config)
            for index in range(self.config["num_layers"])
        ]
        self.final_gain = weights["encoder.final_layer_norm.weight"]
        self.head = _Residual(_under(weights, "output_patch_embedding."))

        # The separator and the future's tokens are the same for every window.
        self.future_patches = math.ceil(setup.task.horizon / self.patch)
        unknown = torch.full((1, self.future_patches * self.patch), torch.nan, device=device)
        self.ending = torch.cat([weights["shared.weight"][None, 1:2], self._tokens(unknown, 0)], 1)

    def _tokens(self, values: Tensor, first_step: int) -> Tensor:
        steps = torch.arange(values.shape[1], device=values.device) + first_step
        times = steps / self.shape["time_encoding_scale"]
        features = times.expand_as(values), values.nan_to_num(), values.isfinite().float()
        return self.embed(torch.cat([f.unflatten(1, (-1, self.patch)) for f in features], dim=-1))

    def _visible_tokens(self, contexts: Tensor) -> Tensor | None:
        """The attention mask that hides the patches with no value, or None if there are none."""
        empty = contexts.isnan().unflatten(1, (-1, self.patch)).all(dim=2)
        if not empty.any():
            return None
        return functional.pad(~empty, (0, self.ending.shape[1]), value=True)[:, None, None]

    def __call__(self, contexts: Tensor) -> Tensor:
        """The checkpoint's chosen outputs, as (windows, outputs, horizon)."""
        tokens = math.ceil(contexts.shape[1] / self.patch) + self.ending.shape[1]
        return in_passes(self._forecast, contexts, tokens, self.setup)

    def _forecast(self, contexts: Tensor) -> Tensor:
        centre = contexts.nanmean(dim=1, keepdim=True).nan_to_num()
        scale = (contexts - centre).square().nanmean(dim=1, keepdim=True).sqrt().nan_to_num(1.0)
        scale = torch.where(scale == 0, _FLAT_SCALE, scale)
        squashed = self.shape["use_arcsinh"]
        scaled = (contexts - centre) / scale
        padding = (-contexts.shape[1] % self.patch, 0)
        scaled = functional.pad(scaled.arcsinh() if squashed else scaled, padding, value=torch.nan)
        x = torch.cat(
            [self._tokens(scaled, -scaled.shape[1]), self.ending.expand(len(scaled), -1, -1)], dim=1
        )
        visible = self._visible_tokens(scaled)

        width = self.config["d_kv"]
        rates = 1 / self.config["rope_theta"] ** (torch.arange(0, width, 2) / width)
        angles = torch.arange(x.shape[1])[:, None, None] * rates
        turns = torch.complex(angles.cos(), angles.sin()).to(x.device)
        for block in self.blocks[:-1]:
            x = block(x, turns, visible, x.shape[1])
        x = self.blocks[-1](x, turns, visible, self.future_patches)

        x = self.head(_normalise(x, self.config["layer_norm_epsilon"]) * self.final_gain)
        x = x.unflatten(-1, (-1, self.patch))[:, :, self.outputs].transpose(1, 2).flatten(2)
        x = x[..., : self.setup.task.horizon]
        return (x.sinh() if squashed else x) * scale[:, None] + centre[:, None]
