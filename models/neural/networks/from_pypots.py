"""TCN and MICN, on the backbones of PyPOTS. Its own forecasters are made for series with gaps."""

import warnings

import torch
from torch import Tensor, nn

from networks.parts import Network, Shape, StepEmbedding, joint_head, trend_of
from networks.pypots_modules import pypots


class Tcn(Network):
    """TCN (Bai et al., 2018), with as many blocks as it takes to see the whole look-back.

    Only the last step is read, and a block of dilation d passes on to it only every d-th step. So
    the blocks are not dilated, and each gets every other step of the one before.
    """

    def __init__(self, shape: Shape, width: int, kernel: int, dropout: float) -> None:
        super().__init__(shape)
        inputs = [shape.channels]
        while 1 + 2 * (kernel - 1) * (2 ** len(inputs) - 1) < shape.lookback:
            inputs.append(width)
        block = pypots("tcn.layers").TemporalBlock
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # weight_norm
            self.blocks = nn.ModuleList(
                block(size, width, kernel, 1, 1, kernel - 1, dropout) for size in inputs
            )
        self.head = joint_head(width, shape)

    def forward(self, past: Tensor, calendar: Tensor) -> Tensor:
        for block in self.blocks:
            past = block(past)[..., (past.shape[-1] - 1) % 2 :: 2]
        return self.head(past[..., -1])


class Micn(Network):
    """MICN (Wang et al., 2023), with the trend forecast by regression."""

    def __init__(
        self, shape: Shape, width: int, layers: int, scales: list[int], dropout: float
    ) -> None:
        super().__init__(shape)
        steps = shape.lookback + shape.horizon
        self.trend_widths = [scale if scale % 2 else scale + 1 for scale in scales]
        self.embedding = StepEmbedding(shape.channels, width, dropout)
        self.season = pypots("micn").BackboneMICN(
            n_steps=shape.lookback,
            n_features=shape.channels,
            n_pred_steps=shape.horizon,
            n_pred_features=shape.channels,
            n_layers=layers,
            d_model=width,
            decomp_kernel=self.trend_widths,
            # An isometric kernel is as long as the sequence that it meets after downsampling.
            isometric_kernel=[(steps - scale % 2) // scale + 1 for scale in scales],
            conv_kernel=scales,
        )
        self.trend = nn.Linear(shape.lookback, shape.horizon)
        nn.init.constant_(self.trend.weight, 1 / shape.lookback)

    def forward(self, past: Tensor, calendar: Tensor) -> Tensor:
        trend = torch.stack([trend_of(past, width) for width in self.trend_widths]).mean(0)
        padded = nn.functional.pad(past - trend, (0, self.shape.horizon))
        season = self.season(self.embedding(padded.mT, calendar))
        return season[:, self.shape.lookback :].mT + self.trend(trend)
