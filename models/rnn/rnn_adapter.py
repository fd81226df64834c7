"""The GRU, LSTM and GRU-FCN entries: one network for each series, trained once."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import rnn_networks
import torch
from numpy.typing import NDArray
from rnn_devices import Job, gpu_stack_size, stacks, train_in_stacks, train_on_cores
from rnn_networks import Network, Weights
from rnn_scaling import compress, restore, scale
from rnn_training import Recipe

from netts_protocol import Batch, Forecast, History, ParameterError, Setup, Unsupported, Values
from netts_protocol.toolkit.naive import seasonal_naive

_LIMITS = {"epochs": 100_000, "patience": 100_000, "batch_size": 1024, "hidden_size": 1024}
_SHORTEST_CONTEXT = 2


class _PerSeries:
    kind: type[Network]
    dtype = "float32"

    def __init__(self, setup: Setup) -> None:
        params, task = dict(setup.params), setup.task
        for name, limit in _LIMITS.items():
            if not 1 <= params[name] <= limit:
                raise ParameterError(f"{name} is {params[name]}; give one from 1 to {limit}")
        if not 0 < (rate := params["learning_rate"]) <= 1:
            raise ParameterError(f"learning_rate is {rate}; give one above 0 and at most 1")
        usual = task.usual_lookback or max(7 * task.season, 2 * task.horizon)
        self.lookback = task.context or max(usual, _SHORTEST_CONTEXT)
        if self.lookback < _SHORTEST_CONTEXT:
            raise Unsupported("a context of one step has no range to scale by; give a longer one")

        # Stacks share out better than their small operations do.
        self.threads = ThreadPoolExecutor(
            setup.threads if setup.device == "cpu" else 1, "forecast", torch.set_num_threads, (1,)
        )
        self.setup = setup
        self.network = self.kind(self.lookback, task.horizon, params.pop("hidden_size"))
        self.recipe = Recipe(**params, seed=setup.seed)
        self.trained: dict[int, tuple[Network, Weights]] = {}
        initial = self.network.initial_weights(torch.Generator())
        self.parameter_count = sum(w.numel() for n, w in initial.items() if "running" not in n)

    def fit(self, histories: list[History]) -> None:
        jobs, members = [], []
        for history in histories:
            network = self._network(history)
            if history.train_end >= network.context + network.horizon:
                jobs.append(Job(network, self.recipe, history.batch.values, history.train_end))
                members += [(series, network) for series in history.batch.series.tolist()]
        if not jobs:
            return
        device = self.setup.device
        results = (
            train_on_cores(jobs, self.setup.threads)
            if device == "cpu"
            else chain.from_iterable(train_in_stacks(j, gpu_stack_size(j), device) for j in jobs)
        )
        for (series, network), weights in zip(members, results, strict=True):
            self.trained[series] = network, weights

    def _network(self, history: History) -> Network:
        context, horizon = self.network.context, self.network.horizon
        if self.setup.task.context is None:  # Leave half of a short history to cut targets from.
            context = max(_SHORTEST_CONTEXT, min(context, (history.train_end - horizon) // 2))
        return self.kind(context, horizon, self.network.hidden_size)

    def predict(self, batch: Batch) -> Forecast:
        rows_by_network = defaultdict(list)
        for row, series in enumerate(batch.series.tolist()):
            if series in self.trained:
                network, _ = self.trained[series]
                if batch.values.shape[-1] >= network.context:
                    rows_by_network[network].append(row)

        size = 16 if self.setup.device == "cpu" else 64
        pending = [
            (
                rows[:count],
                self.threads.submit(
                    self._forecast, network, batch.series[rows], batch.values[rows]
                ),
            )
            for network, members in rows_by_network.items()
            for rows, count in stacks(np.array(members), size)
        ]
        point = seasonal_naive(self.setup.task, batch.values)
        status = np.full(len(point), "fallback")
        for rows, stack in pending:
            point[rows], status[rows] = stack.result()[: len(rows)], "ok"
        return Forecast(point, status=status.tolist())

    @torch.no_grad()
    def _forecast(self, network: Network, series: NDArray[np.int64], values: Values) -> Values:
        device = self.setup.device
        members = [self.trained[key][1] for key in series.tolist()]
        weights = {name: torch.stack([m[name] for m in members]).to(device) for name in members[0]}
        contexts = compress(torch.tensor(values[:, None, -network.context :], device=device))
        outputs = network(weights, scale(contexts, network.context))
        return restore(outputs, contexts)[:, 0].cpu().numpy()


class Gru(_PerSeries):
    kind = rnn_networks.Gru


class Lstm(_PerSeries):
    kind = rnn_networks.Lstm


class GruFcn(_PerSeries):
    kind = rnn_networks.GruFcn
