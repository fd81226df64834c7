"""No part of a network is cut off: each parameter gets a gradient and moves the forecast."""

import pytest
import torch
from rnn_networks import Gru, GruFcn, Lstm
from rnn_training import AdamW

pytestmark = pytest.mark.parametrize("kind", [Gru, Lstm, GruFcn])
ROUNDING = 1e-10


def network_and_inputs(kind):
    network, random = kind(30, 6, 8), torch.Generator().manual_seed(0)
    weights = {name: w[None].double() for name, w in network.initial_weights(random).items()}
    return network, weights, torch.rand(1, 4, 30, generator=random, dtype=torch.float64)


def test_every_parameter_gets_a_gradient(kind):
    network, weights, contexts = network_and_inputs(kind)
    trained = AdamW(weights).weights
    network(weights, contexts, torch.Generator().manual_seed(1)).square().sum().backward()
    idle = {n for n, w in weights.items() if w.grad is None or not w.grad.abs().max() > ROUNDING}
    # The one exception: batch norm's running statistics are measured, not learnt.
    assert idle == {name for name in weights if name.endswith(("running_mean", "running_var"))}
    assert trained.keys() == weights.keys() - idle


@torch.no_grad()
def test_every_parameter_moves_the_forecast(kind):
    network, weights, contexts = network_and_inputs(kind)
    before, random = network(weights, contexts), torch.Generator().manual_seed(1)
    for name, weight in weights.items():
        moved = weights | {name: weight + torch.rand(weight.shape, generator=random)}
        assert (network(moved, contexts) - before).abs().max() > ROUNDING, name
