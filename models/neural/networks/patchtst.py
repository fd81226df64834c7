"""PatchTST (Nie et al., 2023) as TFB runs it: with LayerNorm and sinusoidal positions."""

from torch import Tensor, nn

from networks.parts import Network, Shape, normalise, positions, several


class _EncoderLayer(nn.Module):
    """A Transformer encoder layer that starts from TFB's weights, which torch's own does not."""

    def __init__(self, width: int, feed_forward: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, nn.Dropout(dropout)
        self.projections = several(3, lambda: nn.Linear(width, width))
        self.output = nn.Linear(width, width)
        self.dense = nn.Sequential(
            nn.Linear(width, feed_forward), nn.GELU(), self.dropout, nn.Linear(feed_forward, width)
        )
        self.norms = several(2, lambda: nn.LayerNorm(width))

    def forward(self, tokens: Tensor) -> Tensor:
        queries, keys, values = (
            project(tokens).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for project in self.projections
        )
        weights = (queries @ keys.mT / keys.shape[-1] ** 0.5).softmax(-1)
        attended = (self.dropout(weights) @ values).transpose(1, 2).flatten(2)
        tokens = self.norms[0](tokens + self.dropout(self.output(attended)))
        return self.norms[1](tokens + self.dropout(self.dense(tokens)))


class PatchTST(Network):
    def __init__(
        self,
        shape: Shape,
        width: int,
        feed_forward: int,
        layers: int,
        heads: int,
        dropout: float,
        patch: int,
        stride: int,
    ) -> None:
        super().__init__(shape)
        self.patch, self.stride = min(patch, shape.lookback + stride), stride
        patches = (shape.lookback + stride - self.patch) // stride + 1
        self.embedding = nn.Linear(self.patch, width, bias=False)
        self.dropout = nn.Dropout(dropout)
        self.encoder = nn.Sequential(
            *several(layers, lambda: _EncoderLayer(width, feed_forward, heads, dropout)),
            nn.LayerNorm(width),
        )
        self.head = nn.Linear(patches * width, shape.horizon)

    def forward(self, past: Tensor, calendar: Tensor) -> Tensor:
        values, mean, deviation = normalise(past)
        padded = nn.functional.pad(values, (0, self.stride), "replicate")
        tokens = self.embedding(padded.flatten(0, 1).unfold(1, self.patch, self.stride))
        _, patches, width = tokens.shape
        encoded = self.encoder(self.dropout(tokens + positions(patches, width, past.device)))
        future = self.dropout(self.head(encoded.reshape(*past.shape[:2], -1)))
        return future * deviation + mean
