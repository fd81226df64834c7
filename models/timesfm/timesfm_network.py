"""TimesFM 2.5's decoder on the library's layers, without its padding and its unread outputs."""

import math
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from timesfm.timesfm_2p5.timesfm_2p5_torch import TimesFM_2p5_200M_torch_module
from timesfm.torch.util import revin, update_running_stats
from timesfm_library import PADDED_CONTEXT
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from netts_protocol import Setup
from netts_protocol.toolkit.torch_linear import replace_linears
from netts_protocol.toolkit.torch_passes import in_passes

MEDIAN = 4  # among the deciles


def _normalise(x: Tensor, norm: nn.Module) -> Tensor:
    """What the library's `norm` returns, in fewer passes over memory."""
    mean_square = torch.linalg.vector_norm(x, dim=-1, keepdim=True).square() / x.shape[-1]
    return (x * torch.rsqrt(mean_square + norm.epsilon)).mul_(norm.scale)


class _Uninitialised(TorchFunctionMode):
    """Skips drawing random weights. The meta device would too, but imports sympy to do it."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(function, "__module__", None) == nn.init.__name__:
            return None
        return function(*args, **kwargs or {})


class FastNetwork:
    """The fast implementation of TimesFM 2.5, which gives what `LibraryCall` does."""

    def __init__(self, folder: Path, setup: Setup) -> None:
        with _Uninitialised():
            model = TimesFM_2p5_200M_torch_module()
        model.load_state_dict(load_file(folder / "model.safetensors"), assign=True)
        self.parameter_count = sum(parameter.numel() for parameter in model.parameters())
        self.model, self.setup = model.requires_grad_(False), setup
        self.horizon, self.patch, self.stride = setup.task.horizon, model.p, model.o

        spread = model.output_projection_quantiles
        for linear in (spread.output_layer, spread.residual_layer):
            linear.weight.data = linear.weight[: self.horizon * model.q]
        model.to(setup.device, torch.float32)
        replace_linears(model)

    def __call__(self, contexts: Tensor) -> Tensor:
        """The deciles, as (windows, horizon, 9). Only a context's first patch may hold NaN."""
        tokens = 2 * math.ceil((contexts.shape[1] + self.horizon) / self.patch)
        return in_passes(self._forecast, contexts, tokens, self.setup)

    def _forecast(self, contexts: Tensor) -> Tensor:
        width, padding = contexts.shape[1], contexts.isnan()
        # The library scales a context together with its padding. That decides which patches count
        # as flat beside a huge spike, so we scale with that padding too, and then drop it.
        padded = functional.pad(contexts.nan_to_num(), (max(PADDED_CONTEXT - width, 0), 0))
        mean, deviation = padded.mean(dim=1), padded.std(dim=1)
        scaled = revin(padded[:, -width:], mean, deviation)

        upright, flipped = self._decode(torch.cat([scaled, -scaled]), padding.repeat(2, 1)).chunk(2)
        deciles = _uncross((upright - flipped.flip(-1)) / 2)
        deciles = revin(deciles, mean, deviation, reverse=True)
        never_negative = (padded >= 0).all(dim=1)
        return torch.where(never_negative[:, None, None], deciles.relu(), deciles)

    def _decode(self, values: Tensor, padding: Tensor) -> Tensor:
        model = self.model
        statistics = (values.new_zeros(len(values)),) * 3
        caches: list[list[Tensor]] = [[] for _ in model.stacked_xf]
        parts, seen = [], 0
        for start in range(0, self.horizon, self.stride):
            patches, masks = (x.unflatten(1, (-1, self.patch)) for x in (values, padding))
            running = []
            for patch, mask in zip(patches.unbind(1), masks.unbind(1), strict=True):
                statistics, _ = update_running_stats(*statistics, patch, mask)
                running.append(torch.stack(statistics))
            _, means, deviations = torch.stack(running, dim=-1)
            scaled = revin(patches, means, deviations).masked_fill(masks, 0.0)
            x = model.tokenizer(torch.cat([scaled, masks.float()], dim=-1))

            positions = torch.arange(seen, seen + x.shape[1], device=x.device)
            seen += x.shape[1]
            more = start + self.stride < self.horizon
            for layer, cache in zip(model.stacked_xf, caches, strict=True):
                keep = 1 if layer is model.stacked_xf[-1] else x.shape[1]
                x = _run_layer(layer, x, positions, cache, keep)
                if not more:
                    cache.clear()

            if start == 0:
                spread = self._deciles(model.output_projection_quantiles, x, statistics)
            parts.append(self._deciles(model.output_projection_point, x, statistics))
            values = parts[-1][..., MEDIAN]
            padding = torch.zeros_like(values, dtype=torch.bool)

        deciles = torch.cat(parts, dim=1)[:, : self.horizon]
        if spread.shape != deciles.shape:  # The horizon is past the continuous head's reach.
            return deciles
        return spread - spread[..., MEDIAN, None] + deciles[..., MEDIAN, None]

    def _deciles(self, head: nn.Module, x: Tensor, statistics: tuple[Tensor, ...]) -> Tensor:
        _, mean, deviation = statistics
        mean_and_deciles = head(x).view(len(x), -1, self.model.q)
        return revin(mean_and_deciles[..., 1:], mean, deviation, reverse=True)


def _uncross(deciles: Tensor) -> Tensor:
    """Make the deciles rise, working outwards from the median."""
    lower = deciles[..., : MEDIAN + 1].flip(-1).cummin(-1).values.flip(-1)
    return torch.cat([lower[..., :-1], deciles[..., MEDIAN:].cummax(-1).values], dim=-1)


def _run_layer(
    layer: nn.Module, x: Tensor, positions: Tensor, cache: list[Tensor], keep: int
) -> Tensor:
    """The new states of the last `keep` tokens. `cache` gains the tokens' keys and values."""
    attention = layer.attn
    projected = attention.qkv_proj(_normalise(x, layer.pre_attn_ln))
    query, key, value = projected.unflatten(-1, (3, attention.num_heads, -1)).unbind(2)
    query = attention.rotary_position_embedding(query[:, -keep:], positions[None, -keep:])
    key = attention.rotary_position_embedding(key, positions[None])
    query = attention.per_dim_scale(_normalise(query, attention.query_ln))
    key = _normalise(key, attention.key_ln)
    if cache:
        key, value = torch.cat([cache[0], key], dim=1), torch.cat([cache[1], value], dim=1)
    cache[:] = key, value
    visible = positions[-keep:, None] >= torch.arange(key.shape[1], device=x.device)
    mixed = attention.attention_fn(query, key, value, mask=visible).flatten(2)
    x = _normalise(attention.out(mixed), layer.post_attn_ln).add_(x[:, -keep:])
    hidden = functional.silu(layer.ff0(_normalise(x, layer.pre_ff_ln)), inplace=True)
    return _normalise(layer.ff1(hidden), layer.post_ff_ln).add_(x)
