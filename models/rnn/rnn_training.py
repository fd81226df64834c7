"""Trains a stack of networks, one for each series, in step.

Initial weights, shuffles and dropout masks come from the seed and are the same for every series,
and nothing is summed across series but the loss. So each trains as it would alone.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from rnn_networks import Network, Weights
from rnn_scaling import compress, scale
from torch import Generator, Tensor

from netts_protocol import Values

_SQUARE_DECAY, _EPSILON, _WEIGHT_DECAY = 0.99, 1e-5, 0.01


@dataclass(frozen=True)
class Recipe:
    epochs: int
    patience: int
    batch_size: int
    learning_rate: float
    seed: int


def one_cycle(progress: float, peak: float) -> tuple[float, float]:
    """The learning rate and momentum at a share of the way through training."""
    rising = progress < 0.25
    distance = 1 - progress / 0.25 if rising else (progress - 0.25) / 0.75
    height = (1 + math.cos(math.pi * distance)) / 2
    floor = peak / (25 if rising else 1e5)
    return floor + (peak - floor) * height, 0.95 - 0.1 * height


class AdamW:
    """AdamW on a stack of weights. torch.optim's would spend a second importing the compiler."""

    def __init__(self, weights: Weights) -> None:
        self.weights = {n: w.requires_grad_() for n, w in weights.items() if "running" not in n}
        self.moments = [(torch.zeros_like(w), torch.zeros_like(w)) for w in self.weights.values()]
        self.steps = 0

    def step(self, loss: Tensor, rate: float, momentum: float) -> None:
        gradients = torch.autograd.grad(loss, list(self.weights.values()))
        self.steps += 1
        correction = math.sqrt(1 - _SQUARE_DECAY**self.steps)
        step_size = rate * correction / (1 - momentum**self.steps)
        updates = zip(self.weights.items(), gradients, self.moments, strict=True)
        with torch.no_grad():
            for (name, weight), gradient, (mean, square) in updates:
                if "weight" in name:
                    weight.mul_(1 - rate * _WEIGHT_DECAY)
                mean.lerp_(gradient, 1 - momentum)
                square.lerp_(gradient.square(), 1 - _SQUARE_DECAY)
                weight.addcdiv_(mean, square.sqrt().add_(_EPSILON * correction), value=-step_size)


def squared_errors(
    network: Network, weights: Weights, windows: Tensor, dropout: Generator | None = None
) -> Tensor:
    """The mean squared error of each compressed window, as (series, window)."""
    scaled = scale(windows, network.context)
    contexts, targets = scaled.split([network.context, network.horizon], -1)
    return (network(weights, contexts, dropout) - targets).square().mean(-1)


def train(
    network: Network, recipe: Recipe, values: Values, train_end: int, device: str
) -> dict[str, NDArray[np.float32]]:
    """The weights of each row of `values`, as they were when its training stopped."""
    context, horizon, count = network.context, network.horizon, len(values)
    windows = compress(torch.tensor(values, device=device)).unfold(1, context + horizon, horizon)
    training = (train_end - context) // horizon
    validation = windows[:, math.ceil((train_end - context) / horizon) :]
    batches = max(training // recipe.batch_size, 1)

    random = Generator().manual_seed(recipe.seed)
    initial = network.initial_weights(random)
    weights = {name: torch.stack([w] * count).to(device) for name, w in initial.items()}
    kept = {name: np.empty(w.shape, np.float32) for name, w in weights.items()}
    optimiser = AdamW(weights)
    best, waited, running = np.full(count, np.inf), np.zeros(count, int), np.ones(count, bool)

    for epoch in range(recipe.epochs):
        order = torch.randperm(training, generator=random).to(device)
        for batch in order.split(recipe.batch_size)[:batches]:
            loss = squared_errors(network, weights, windows[:, batch], random).mean(1).sum()
            progress = optimiser.steps / (recipe.epochs * batches)
            optimiser.step(loss, *one_cycle(progress, recipe.learning_rate))

        if validation.numel():
            with torch.no_grad():
                parts = validation.split(recipe.batch_size, 1)
                errors = torch.cat([squared_errors(network, weights, part) for part in parts], 1)
            losses = errors.mean(1).cpu().numpy()
            waited = np.where(losses < best, 0, waited + 1)
            best = np.fmin(best, losses)

        # A series that stops stays in the stack, so the shapes that the others see never change.
        stopping = running & ((waited >= recipe.patience) | (epoch == recipe.epochs - 1))
        if stopping.any():
            for name, weight in weights.items():
                kept[name][stopping] = weight.detach().cpu().numpy()[stopping]
            running &= ~stopping
        if not running.any():
            break
    return kept
