"""TimesFM 2.5, with the forecasting options that NetTS was published with."""

import numpy as np
import torch
from timesfm.timesfm_2p5.timesfm_2p5_base import (
    TimesFM_2p5_200M_Definition,
    linear_interpolation,
    strip_leading_nans,
)
from timesfm_library import PADDED_CONTEXT, LibraryCall
from timesfm_network import FastNetwork

from netts_protocol import Batch, Forecast, Setup, Unsupported, Values
from netts_protocol.toolkit.pretrained import (
    Pretrained,
    loading_checkpoint,
    median_and_quantiles,
    usable_lookback,
    wants_library,
)

_SIZES = TimesFM_2p5_200M_Definition()


class TimesFM2(Pretrained):
    length_block = _SIZES.input_patch_len

    def __init__(self, setup: Setup) -> None:
        self.horizon = setup.task.horizon
        self.outputs = median_and_quantiles(_SIZES.quantiles, setup.task)
        longest_context = _SIZES.context_limit - _round_up(self.horizon, _SIZES.output_patch_len)
        if longest_context < PADDED_CONTEXT:
            longest_horizon = _SIZES.context_limit - PADDED_CONTEXT
            raise Unsupported(f"TimesFM 2.5 forecasts at most {longest_horizon} steps")
        self.lookback = usable_lookback(setup, longest_context)
        implementation = LibraryCall if wants_library(setup) else FastNetwork
        with loading_checkpoint(setup, "TimesFM 2.5") as folder:
            self.network = implementation(folder, setup)
        self.parameter_count = self.network.parameter_count

    def forecast(self, batch: Batch) -> Forecast:
        contexts = [_in_whole_patches(values) for values in batch.values]
        widths = np.array([len(context) for context in contexts])
        outputs = torch.empty(len(contexts), len(self.outputs), self.horizon)
        for width in np.unique(widths):
            rows = np.flatnonzero(widths == width)
            alike = torch.from_numpy(np.stack([contexts[row] for row in rows])).float()
            outputs[rows] = self.network(alike).mT[:, self.outputs]
        return Forecast(outputs[:, 0].numpy(), outputs[:, 1:].numpy())


def _round_up(steps: int, multiple: int) -> int:
    return steps + -steps % multiple


def _in_whole_patches(values: Values) -> Values:
    """The context with its gaps mended as the library does, and NaN to fill its first patch."""
    if np.isnan(values).all():
        values = np.zeros_like(values)
    values = linear_interpolation(strip_leading_nans(values.copy()))
    return np.concatenate([np.full(-len(values) % _SIZES.input_patch_len, np.nan), values])
