"""FiLM (Zhou et al., 2022): a Legendre memory whose low frequencies are mixed and read out.

The memory's recurrence and its Fourier transform are linear and have no weights, so they are one
constant matrix here, and no step runs a loop over time.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from networks.parts import Network, Shape, normalise

# Each expert remembers this many horizons of the past.
_SPANS = (1, 2, 4)


def legendre_system(order: int, span: int) -> tuple[Tensor, Tensor]:
    """A and B of memory[t] = A memory[t-1] + B value[t], by the bilinear rule."""
    row = torch.arange(order, dtype=torch.float64)[:, None]
    rate = (2 * row + 1) / span
    drift = rate * torch.where(row < row.T, -1, (-1) ** (row - row.T + 1))
    identity = torch.eye(order)
    inverse = torch.linalg.inv(identity - drift / 2)
    return inverse @ (identity + drift / 2), (inverse @ (rate * (-1) ** row))[:, 0]


@cache
def memory_modes(steps: int, span: int, order: int, modes: int, device: torch.device) -> Tensor:
    """What each step's value adds to the memory's lowest modes, as they stand at the last step.

    It is (steps, order * modes * 2), the last for the real and imaginary parts.
    """
    transition, entry = legendre_system(order, span)
    responses = [entry]
    for _ in range(steps - 1):
        responses.append(transition @ responses[-1])
    ages, frequencies = torch.arange(steps, dtype=torch.float64), torch.arange(modes)
    turns = torch.exp(2j * torch.pi * ages[:, None, None] * frequencies / steps)
    by_age = (torch.stack(responses)[..., None] / turns).cumsum(0) * turns
    # The inverse transform counts every mode twice but the constant one.
    by_age *= torch.where(frequencies > 0, 2, 1) / steps
    return torch.view_as_real(by_age.flip(0)).flatten(1).to(device, torch.get_default_dtype())


class _Expert(nn.Module):
    polynomials: Tensor

    def __init__(self, shape: Shape, span: int, order: int, modes: int) -> None:
        super().__init__()
        self.steps, self.span, self.order = min(span, shape.lookback), span, order
        self.modes = max(1, min(modes, self.steps // 2))
        self.mixing = nn.Linear(order * self.modes * 2, order, bias=False)
        nn.init.uniform_(self.mixing.weight, 0, 1 / order**2)
        latest = 1 - 2 * np.arange(span - shape.horizon, span) / span
        polynomials = np.polynomial.legendre.legvander(latest, order - 1).T
        self.register_buffer("polynomials", torch.tensor(polynomials).to(torch.get_default_dtype()))

    def forward(self, values: Tensor) -> Tensor:
        modes = memory_modes(self.steps, self.span, self.order, self.modes, values.device)
        recent = values[:, -self.steps :]
        if len(recent) < self.steps:  # The mixing takes whichever has fewer rows.
            return self.mixing(recent @ modes) @ self.polynomials
        return recent @ self.mixing(modes) @ self.polynomials


class FiLM(Network):
    def __init__(self, shape: Shape, order: int, modes: int) -> None:
        super().__init__(shape)
        self.gain = nn.Parameter(torch.ones(shape.channels, 1))
        self.shift = nn.Parameter(torch.zeros(shape.channels, 1))
        # A lone forecast step would otherwise leave the experts next to no past.
        unit = shape.horizon if shape.horizon > 1 else -(-shape.lookback // max(_SPANS))
        self.experts = nn.ModuleList(_Expert(shape, n * unit, order, modes) for n in _SPANS)
        self.mixture = nn.Linear(len(_SPANS), 1)

    def forward(self, past: Tensor, calendar: Tensor) -> Tensor:
        values, mean, deviation = normalise(past)
        rows = (values * self.gain + self.shift).flatten(0, 1)
        mixed = self.mixture(torch.stack([expert(rows) for expert in self.experts], -1))
        return (mixed.view(*past.shape[:2], -1) - self.shift) / self.gain * deviation + mean
