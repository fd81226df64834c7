"""The same networks in their usual form, on torch's own layers, DataLoader and optimiser."""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from model_call import PlainCall, Series
from networks.elman import Elman
from networks.from_basicts import MergedInception
from networks.from_pypots import Tcn
from networks.pypots_modules import pypots
from neural_adapter import TFB_SEED, Neural
from neural_windows import Scaler, calendar
from torch.utils.data import DataLoader

from netts_protocol import Setup, Values


def _without_shortcuts(network: torch.nn.Module, params: dict[str, Any]) -> torch.nn.Module:
    for name, module in list(network.named_modules()):
        if isinstance(module, MergedInception):
            network.set_submodule(name, module.block)
    if isinstance(network, Tcn):
        widths = [params["width"]] * len(network.blocks)
        shape = network.shape.channels, widths, params["kernel"], params["dropout"]
        dilated = pypots("tcn").BackboneTCN(*shape).network
        dilated.load_state_dict(network.blocks.state_dict())
        network.blocks = dilated
        network.forward = lambda past, _: network.head(dilated(past)[..., -1])
    if isinstance(network, Elman):
        network.forward = lambda past, _: _feed_back(network, past.permute(2, 0, 1))
    return network


def _feed_back(network: Elman, steps: torch.Tensor) -> torch.Tensor:
    path, state = [steps], None
    for _ in range(network.shape.horizon):
        _, state = network.rnn(path[-1], state)
        path.append(network.head(state))
    return torch.cat(path[1:]).permute(1, 2, 0)


def start(setup: Setup) -> PlainCall:
    ours = Neural(setup)
    recipe, past, span = ours.recipe, ours.lookback, ours.lookback + setup.task.horizon
    torch.set_flush_denormal(False)
    torch.optim.Adam(torch.nn.Linear(1, 1).parameters())  # Its first use imports the compiler.

    def forecast(series: Series) -> Values:
        scaler = Scaler.fit(series.values[:, : series.train_end], recipe.scaling)
        values, dates = scaler.scale(series.values), calendar(series.times)
        units = (
            torch.tensor(scaler.unit / scaler.unit.mean()).float() if recipe.original_units else 1
        )
        windows = [(values[:, t : t + span], dates[t : t + span]) for t in range(len(dates) - span)]
        training = windows[: series.train_end - span + 1]
        validation = windows[series.train_end - past : series.origins[0] - span + 1]
        torch.manual_seed(TFB_SEED + setup.seed)
        network = _without_shortcuts(ours.new_network(), setup.params)
        optimiser = torch.optim.Adam(network.parameters())

        def errors(batch: list[torch.Tensor]) -> torch.Tensor:
            return (network(batch[0][..., :past], batch[1]) - batch[0][..., past:]) * units

        batches = partial(DataLoader, batch_size=recipe.batch_size, shuffle=True)
        losses, weights = [], []
        for epoch in range(recipe.epochs):
            optimiser.param_groups[0]["lr"] = recipe.rate(epoch + 1)
            network.train()
            for batch in batches(training, drop_last=recipe.drop_last):
                optimiser.zero_grad()
                error = errors(batch)
                (error.square() if recipe.loss == "mse" else error.abs()).sum().backward()
                if recipe.clip:
                    torch.nn.utils.clip_grad_norm_(network.parameters(), recipe.clip)
                optimiser.step()
            network.eval()
            with torch.no_grad():
                losses.append(sum(errors(batch).square().mean() for batch in batches(validation)))
            weights.append(deepcopy(network.state_dict()))
            if epoch - np.argmin(losses) >= recipe.patience:
                break
        network.load_state_dict(weights[np.argmin(losses)])
        with torch.no_grad():
            inputs = ((values[:, t - past : t], dates[t - past :][:span]) for t in series.origins)
            return np.array([scaler.restore(network(x[None], d[None])[0]) for x, d in inputs])

    return forecast
