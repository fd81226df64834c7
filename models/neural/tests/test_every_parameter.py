"""No part of a network is cut off: each parameter gets a gradient and moves the forecast."""

from fnmatch import fnmatchcase

import pytest
import torch
from networks import film, parts
from small import MODELS, build

from netts_protocol import Task

pytestmark = pytest.mark.parametrize("model", MODELS)
# The networks run in float64 here, where a faint effect is still far above rounding.
ROUNDING = 1e-10
# One layer would hide the wiring between layers. One router leaves attention nothing to choose.
AT_LEAST_TWO = ("layers", "decoder_layers", "routers")
# The parameters that cannot learn, by their method's own design.
# A key's bias adds the same to all of a query's scores, and softmax cancels that.
KEY_BIASES = "*.k_proj.bias"
IDLE = {
    "patchtst": ["*.projections.1.bias"],  # the keys' biases
    "informer": [KEY_BIASES],
    "nonstationary-transformer": [KEY_BIASES],
    "crossformer": [KEY_BIASES],
    # These add a constant over time, which a decomposition or the seasonal norm then takes off.
    "fedformer": ["encoder.*.bias", "encoder_norm.bias", "head.0.bias"],
    "micn": ["*.mic.0.norm2.bias"],
    # The last layer has one patch, so there is none before it to gate by.
    "triformer": ["layers.3.gates.*"],
    # No block follows the last, to read what its backcast leaves.
    "nbeats": ["blocks.1.backcast.*"],
    "nhits": ["blocks.2.backcast.*"],
}
READ_THE_CALENDAR = {
    "informer", "fedformer", "nonstationary-transformer", "timesnet", "micn", "tide"
}  # fmt: skip


@pytest.fixture(autouse=True)
def _float64():
    def use(dtype):
        torch.set_default_dtype(dtype)
        for constant in (parts.moving_average, parts.positions, film.memory_modes):
            constant.cache_clear()

    use(torch.float64)
    yield
    use(torch.float32)


def network_and_inputs(model):
    torch.manual_seed(0)
    sizes = {name: 2 for name in AT_LEAST_TWO if name in MODELS[model].params}
    network = build(model, Task(24, 12, channels=3), **sizes).new_network().eval()
    return network, torch.randn(4, 3, 24), torch.rand(4, 36, parts.CALENDAR_FEATURES) - 0.5


def listed_as_idle(model, network):
    names, idle = dict(network.named_parameters()), set()
    for pattern in IDLE.get(model, []):
        matches = {name for name in names if fnmatchcase(name, pattern)}
        assert matches, f"no parameter is named {pattern}"
        idle |= matches
    return idle


def test_every_parameter_gets_a_gradient_but_those_listed(model):
    network, past, calendar = network_and_inputs(model)
    forecast = network(past, calendar)
    (forecast - torch.randn_like(forecast)).square().sum().backward()
    idle = {
        name
        for name, weight in network.named_parameters()
        if weight.grad is None or not weight.grad.abs().max() > ROUNDING
    }
    assert idle == listed_as_idle(model, network)


@torch.no_grad()
def test_every_parameter_moves_the_forecast_but_those_listed(model):
    network, past, calendar = network_and_inputs(model)
    before, idle = network(past, calendar), set()
    for name, weight in network.named_parameters():
        original = weight.clone()
        weight += torch.randn_like(weight)
        if not (network(past, calendar) - before).abs().max() > ROUNDING:
            idle.add(name)
        weight.copy_(original)
    assert idle <= listed_as_idle(model, network)


@torch.no_grad()
def test_the_calendar_moves_the_forecast_where_the_method_reads_it(model):
    network, past, calendar = network_and_inputs(model)
    change = (network(past, calendar) - network(past, -calendar)).abs().max().item()
    assert (change > ROUNDING) == (model in READ_THE_CALENDAR)
