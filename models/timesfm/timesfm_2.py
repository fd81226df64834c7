"""TimesFM 2.5, with the forecasting options that NetTS was published with."""

import math
from pathlib import Path

import numpy as np
import torch
from timesfm.timesfm_2p5.timesfm_2p5_base import linear_interpolation, strip_leading_nans
from timesfm.torch.util import revin
from timesfm_network import MEDIAN, Network
from torch import Tensor
from torch.nn import functional

from netts_protocol import Batch, Forecast, Setup, Unsupported, Values
from netts_protocol.messages import DECILES
from netts_protocol.toolkit.torch_passes import in_passes

# The library scales a context together with its padding. That decides which patches count as flat
# beside a huge spike, so we scale with the padding of the published runs, and then drop it.
_PADDED_CONTEXT = 1024


class TimesFM2:
    dtype = "float32"

    def __init__(self, setup: Setup) -> None:
        self.setup, self.horizon = setup, setup.task.horizon
        if lacking := sorted(set(setup.task.quantile_levels) - set(DECILES)):
            raise Unsupported(f"TimesFM 2.5 gives the deciles, and not the quantiles {lacking}")
        self.levels = [DECILES.index(level) for level in setup.task.quantile_levels]
        self.network = Network(Path(setup.weights or ""), self.horizon, setup.device)
        self.parameter_count = self.network.parameter_count

        limit = self.network.context_limit
        self.longest_context = limit - _round_up(self.horizon, self.network.stride)
        if self.longest_context < _PADDED_CONTEXT:
            raise Unsupported(f"TimesFM 2.5 forecasts at most {limit - _PADDED_CONTEXT} steps")

    def predict(self, batch: Batch) -> Forecast:
        contexts = [_without_gaps(values)[-self.longest_context :] for values in batch.values]
        lengths = np.array([len(context) for context in contexts])
        deciles = torch.empty(len(contexts), len(DECILES), self.horizon)
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            alike = torch.from_numpy(np.stack([contexts[row] for row in rows])).float()
            tokens = 2 * math.ceil((length + self.horizon) / self.network.patch)
            deciles[rows] = in_passes(self._forecast, alike, tokens, self.setup).mT
        return Forecast(deciles[:, MEDIAN].numpy(), deciles[:, self.levels].numpy())

    def _forecast(self, contexts: Tensor) -> Tensor:
        count, length = contexts.shape
        width = _round_up(length, self.network.patch)
        padded = functional.pad(contexts, (max(width, _PADDED_CONTEXT) - length, 0))
        mean, deviation = padded.mean(dim=1), padded.std(dim=1)
        scaled = revin(padded[:, -width:], mean, deviation)
        padding = torch.arange(width, device=contexts.device) < width - length

        upright, flipped = self.network(
            torch.cat([scaled, -scaled]), padding.expand(2 * count, -1)
        ).chunk(2)
        deciles = _uncross((upright - flipped.flip(-1)) / 2)
        deciles = revin(deciles, mean, deviation, reverse=True)
        never_negative = (contexts >= 0).all(dim=1)
        return torch.where(never_negative[:, None, None], deciles.relu(), deciles)


def _round_up(steps: int, multiple: int) -> int:
    return steps + -steps % multiple


def _without_gaps(values: Values) -> Values:
    if np.isnan(values).all():
        return np.zeros_like(values)
    return linear_interpolation(strip_leading_nans(values.copy()))


def _uncross(deciles: Tensor) -> Tensor:
    """Make the deciles rise, working outwards from the median."""
    lower = deciles[..., : MEDIAN + 1].flip(-1).cummin(-1).values.flip(-1)
    return torch.cat([lower[..., :-1], deciles[..., MEDIAN:].cummax(-1).values], dim=-1)
