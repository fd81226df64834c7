"""Informer, the Non-stationary Transformer, Crossformer and TimesNet, from BasicTS.

Its embedding looks dates up in tables, which know nothing of a month that training did not hold.
`StepEmbedding`, which is TFB's, takes its place.
"""

from typing import Any

import torch
from basicts.models import Crossformer as crossformer
from basicts.models import Informer as informer
from basicts.models import NonstationaryTransformer as nonstationary
from basicts.models import TimesNet as timesnet
from torch import Tensor, nn

from netts_protocol import ParameterError, Unsupported
from networks.parts import Network, Shape, StepEmbedding, decoder_start, normalise


def _config(shape: Shape, width: int, feed_forward: int, dropout: float) -> dict[str, Any]:
    return {
        "input_len": shape.lookback,
        "output_len": shape.horizon,
        "num_features": shape.channels,
        "hidden_size": width,
        "intermediate_size": feed_forward,
        "dropout": dropout,
    }


class Informer(Network):
    """Zhou et al., 2021."""

    def __init__(
        self,
        shape: Shape,
        width: int,
        feed_forward: int,
        layers: int,
        heads: int,
        dropout: float,
        decoder_layers: int,
        factor: int,
    ) -> None:
        super().__init__(shape)
        # The library's attention squeezes away an axis of one head, or of one sampled key.
        if heads < 2:
            raise ParameterError("heads is 1; informer needs at least 2")
        if shape.lookback <= 2**layers:
            raise Unsupported(f"{layers} distilled layers need a lookback above {2**layers}")
        config = informer.InformerConfig(
            **_config(shape, width, feed_forward, dropout),
            n_heads=heads,
            num_encoder_layers=layers,
            num_decoder_layers=decoder_layers,
            factor=factor,
        )
        self.model = informer.Informer(config)
        self.model.enc_embedding = StepEmbedding(shape.channels, width, dropout)
        self.model.dec_embedding = StepEmbedding(shape.channels, width, dropout)

    def forward(self, past: Tensor, calendar: Tensor) -> Tensor:
        start = decoder_start(past, self.shape).mT
        calendars = calendar[:, : self.shape.lookback], calendar[:, -start.shape[1] :]
        if self.training:
            return self.model(past.mT, start, *calendars).mT
        # ProbSparse attention samples keys on the CPU. Every forecast gets the same sample.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            return self.model(past.mT, start, *calendars).mT


class NonstationaryTransformer(Network):
    """Liu et al., 2022."""

    def __init__(
        self,
        shape: Shape,
        width: int,
        feed_forward: int,
        layers: int,
        heads: int,
        dropout: float,
        decoder_layers: int,
    ) -> None:
        super().__init__(shape)
        config = nonstationary.NonstationaryTransformerConfig(
            **_config(shape, width, feed_forward, dropout),
            n_heads=heads,
            num_encoder_layers=layers,
            num_decoder_layers=decoder_layers,
            proj_hidden_size=128,
            num_proj_layers=2,
            threshold=20.0,  # on the log of the attention's scale; the default 80 overflows
        )
        self.model = nonstationary.NonstationaryTransformerForForecasting(config)
        self.model.backbone.enc_embedding = StepEmbedding(shape.channels, width, dropout)
        self.model.dec_embedding = StepEmbedding(shape.channels, width, dropout)

    def forward(self, past: Tensor, calendar: Tensor) -> Tensor:
        # The library's own pass neither normalises the decoder's input nor masks its future.
        encoded, _, tau, delta = self.model.backbone(past.mT, calendar[:, : self.shape.lookback])
        values, mean, deviation = normalise(past)
        start = decoder_start(values, self.shape).mT
        steps = start.shape[1]
        mask = nn.Transformer.generate_square_subsequent_mask(steps, past.device)
        states = self.model.dec_embedding(start, calendar[:, -steps:])
        decoded = self.model.decoder(states, encoded, mask, tau=tau, delta=delta)[0]
        return self.model.prediction_head(decoded[:, -self.shape.horizon :]).mT * deviation + mean


class Crossformer(Network):
    """Zhang and Yan, 2023."""

    def __init__(
        self,
        shape: Shape,
        width: int,
        feed_forward: int,
        layers: int,
        heads: int,
        dropout: float,
        patch: int,
        routers: int,
    ) -> None:
        super().__init__(shape)
        config = crossformer.CrossformerConfig(
            **_config(shape, width, feed_forward, dropout),
            n_heads=heads,
            num_layers=layers,
            patch_len=patch,
            factor=routers,
        )
        self.model = crossformer.Crossformer(config)
        patches = -(-shape.lookback // patch)
        self.model.enc_embedding.position_embedding = _Places(shape.channels, patches, width)
        _, future_patches, _ = self.model.dec_pos_embedding.shape
        nn.init.zeros_(self.model.dec_pos_embedding)
        places = _Places(shape.channels, future_patches, width)
        self.model.decoder = _PlacedDecoder(self.model.decoder, places)

    def forward(self, past: Tensor, calendar: Tensor) -> Tensor:
        return self.model(past.mT).mT


class _Places(nn.Module):
    """The paper's learnt vector for each channel and patch. The library's ignores the channel."""

    def __init__(self, channels: int, patches: int, width: int) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.randn(channels, patches, width))

    def forward(self, patches: Tensor) -> Tensor:
        return self.vectors.repeat(len(patches) // len(self.vectors), 1, 1)


class _PlacedDecoder(nn.Module):
    """A decoder that starts each channel from its own vectors, as the paper's does.

    The library starts all channels alike, so its first layer has nothing to mix between them.
    """

    def __init__(self, decoder: nn.Module, places: _Places) -> None:
        super().__init__()
        self.decoder, self.places = decoder, places

    def forward(self, shared: Tensor, encoded: list[Tensor]) -> list[Tensor]:
        return self.decoder(shared + self.places(shared), encoded)


class MergedInception(nn.Module):
    """The mean of a block's centred convolutions is one convolution by the mean of their kernels.

    The part of it that could only meet padding is cut away.
    """

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.block = block

    def forward(self, images: Tensor) -> Tensor:
        layers = self.block.kernels
        rows, columns = (min(len(layers), size) - 1 for size in images.shape[2:])
        weights = [
            nn.functional.pad(layer.weight, [columns - reach] * 2 + [rows - reach] * 2)
            for reach, layer in enumerate(layers)
        ]
        weight = torch.stack(weights).mean(0)
        bias = torch.stack([layer.bias for layer in layers]).mean(0)
        return nn.functional.conv2d(images, weight, bias, padding=(rows, columns))


class TimesNet(Network):
    """Wu et al., 2023. It finds its periods in a whole batch, and a forecast is a batch of one."""

    def __init__(
        self,
        shape: Shape,
        width: int,
        feed_forward: int,
        layers: int,
        periods: int,
        kernels: int,
        dropout: float,
    ) -> None:
        super().__init__(shape)
        config = timesnet.TimesNetConfig(
            **_config(shape, width, feed_forward, dropout),
            num_layers=layers,
            num_kernels=kernels,
            top_k=min(periods, (shape.lookback + shape.horizon) // 2),
        )
        self.model = timesnet.TimesNetForForecasting(config)
        self.model.backbone.enc_embedding = StepEmbedding(shape.channels, width, dropout)
        for name, module in list(self.model.named_modules()):
            if hasattr(module, "kernels"):
                self.model.set_submodule(name, MergedInception(module))

    def forward(self, past: Tensor, calendar: Tensor) -> Tensor:
        return self.model(past.mT, calendar[:, : self.shape.lookback]).mT
