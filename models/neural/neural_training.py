"""The one trainer. TFB's and LSTNet's rules are two recipes for it."""

import math
import sys
from dataclasses import dataclass
from statistics import fmean

import torch
from networks.parts import Network
from neural_windows import Windows
from torch import Tensor
from torch.utils.data import DataLoader

_FULL_RATE_EPOCHS = 2


@dataclass(frozen=True)
class Recipe:
    """The rules of training. Those that a model's manifest leaves out are TFB's."""

    epochs: int
    patience: int
    batch_size: int
    learning_rate: float
    decay: float
    loss: str
    clip: float = 0.0
    drop_last: bool = True
    original_units: bool = False
    scaling: str = "standard"

    def rate(self, epoch: int) -> float:
        return self.learning_rate * self.decay ** max(0, epoch - _FULL_RATE_EPOCHS)


def _shuffled(starts: Tensor) -> Tensor:
    """TFB shuffles both parts with torch's loader. Drawing as it does gives its published runs."""
    (order,) = DataLoader(range(len(starts)), len(starts), shuffle=True)
    return starts[order]


def train(
    network: Network, recipe: Recipe, windows: Windows, train_end: int, units: Tensor
) -> None:
    """Leaves the network with the weights of its best epoch; with no validation, of its last.

    `units` is (channels, 1), and weighs each channel's errors.
    """

    def errors(starts: Tensor) -> Tensor:
        past, calendar, target = windows.take(starts)
        return (network(past, calendar) - target) * units

    training, validation = windows.split(train_end)
    count = len(training)
    if recipe.drop_last and len(units) > 1 and count > recipe.batch_size:
        count -= count % recipe.batch_size
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    best_error, best_epoch, best_weights = math.inf, 0, None
    for epoch in range(1, recipe.epochs + 1):
        network.train()
        optimiser.param_groups[0]["lr"] = recipe.rate(epoch)
        for starts in _shuffled(training)[:count].split(recipe.batch_size):
            error = errors(starts)
            loss = (error.square() if recipe.loss == "mse" else error.abs()).sum()
            optimiser.zero_grad()
            loss.backward()
            if recipe.clip:
                torch.nn.utils.clip_grad_norm_(network.parameters(), recipe.clip)
            optimiser.step()
        network.eval()
        if not len(validation):
            continue
        with torch.no_grad():
            parts = _shuffled(validation).split(recipe.batch_size)
            mean = fmean(errors(part).square().mean().item() for part in parts)
        if mean < best_error:
            best_error, best_epoch = mean, epoch
            best_weights = {name: value.clone() for name, value in network.state_dict().items()}
        elif epoch - best_epoch >= recipe.patience:
            break
    if best_weights:
        network.load_state_dict(best_weights)
        print(
            f"kept epoch {best_epoch} of {epoch}: validation MSE {best_error:.6g}", file=sys.stderr
        )
