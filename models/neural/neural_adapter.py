"""The entry of every neural method: one network for each series, or for each set of channels."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial

import neural_parameters
import numpy as np
import torch
from networks.parts import Network, Shape
from neural_training import Recipe, train
from neural_windows import Scaler, Times, Windows, calendar
from numpy.typing import NDArray

from netts_protocol import Batch, Forecast, History, Setup, Unsupported, Values
from netts_protocol.toolkit.naive import seasonal_naive
from netts_protocol.toolkit.parameters import fixed_lookback
from netts_protocol.toolkit.worker_pool import map_on_cores

# Named, so that a model imports only its own library.
_NETWORKS = {
    "dlinear": "linear:DLinear",
    "nlinear": "linear:NLinear",
    "patchtst": "patchtst:PatchTST",
    "informer": "from_basicts:Informer",
    "fedformer": "fedformer:FEDformer",
    "nonstationary-transformer": "from_basicts:NonstationaryTransformer",
    "crossformer": "from_basicts:Crossformer",
    "triformer": "triformer:Triformer",
    "timesnet": "from_basicts:TimesNet",
    "micn": "from_pypots:Micn",
    "film": "film:FiLM",
    "rnn": "elman:Elman",
    "tcn": "from_pypots:Tcn",
    "nbeats": "dense:NBeats",
    "nhits": "dense:NHits",
    "tide": "dense:TiDE",
    "lstnet": "lstnet:LSTNetSkip",
    "lstnet-attn": "lstnet:LSTNetAttention",
    "rnn-gru": "lstnet:Gru",
    "var-mlp": "lstnet:VarMlp",
}
# Of all series' weights together: what is refused, and what is not kept with no validation part.
_MAX_BYTES, _MAX_UNVALIDATED_BYTES = 16 << 30, 2 << 30
TFB_SEED = 2021


@dataclass(frozen=True)
class _Series:
    values: Values
    times: Times
    train_end: int


@dataclass(frozen=True)
class _Trained:
    """What training gives, as arrays that a worker process can send back."""

    weights: dict[str, NDArray[np.generic]]
    scaler: Scaler


@dataclass(frozen=True)
class _Fitted:
    network: Network
    scaler: Scaler


def _lookback(setup: Setup) -> int:
    steps = fixed_lookback(setup)
    if steps > neural_parameters.MAX_LOOKBACK:
        raise Unsupported(
            f"it looks back {neural_parameters.MAX_LOOKBACK} steps at most, not {steps}; "
            "set lookback"
        )
    return steps


class Neural:
    dtype = "float32"

    def __init__(self, setup: Setup) -> None:
        params, task = dict(setup.params), setup.task
        neural_parameters.check(params)
        torch.set_flush_denormal(True)  # Vanishing gradients pass through slow denormals.
        # Threads change the rounding, which training amplifies, so the machine must not pick them.
        self.threads = params.pop("threads")
        torch.set_num_threads(self.threads)
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.deterministic = True

        self.setup = setup
        self.lookback = _lookback(setup)
        del params["lookback"]
        self.lead = task.horizon - 1 if task.last_step_only else 0
        self.shape = Shape(self.lookback, task.horizon - self.lead, task.channels)
        rules = {rule.name for rule in fields(Recipe)} & params.keys()
        self.recipe = Recipe(**{name: params.pop(name) for name in rules})
        kind = pkgutil.resolve_name(f"networks.{_NETWORKS[str(setup.model)]}")
        self.new_network: Callable[[], Network] = partial(kind, self.shape, **params)
        self.parameter_count = sum(weight.numel() for weight in self.new_network().parameters())
        self.kept: dict[int, _Fitted | None] = {}
        self.deferred: dict[int, _Series] = {}

    def fit(self, histories: list[History]) -> None:
        series = {
            key: _Series(history.batch.values[row], history.batch.times[row], history.train_end)
            for history in histories
            for row, key in enumerate(history.batch.series.tolist())
        }
        size = 4 * self.parameter_count * len(series)
        validated = any(h.train_end < h.batch.values.shape[-1] for h in histories)
        if validated and size > _MAX_BYTES:
            raise Unsupported(
                f"networks for {len(series)} series take {size / 2**30:.0f} GiB, and the limit is "
                f"{_MAX_BYTES >> 30}; make the network smaller, or run fewer series"
            )
        self.kept, self.deferred = {}, {}
        if not validated and size > _MAX_UNVALIDATED_BYTES:
            # This is the fixed strategy's one forecast, for which each series is trained then.
            self.deferred = series
            return
        # A fork can use neither its parent's GPU nor its threads.
        cores = self.setup.threads if self.setup.device == "cpu" and self.threads == 1 else 1
        trained = map_on_cores(cores, self._train, list(series.values()))
        self.kept = dict(zip(series, map(self._load, trained), strict=True))

    def _train(self, series: _Series) -> _Trained | None:
        """None says that the training part is too short, or constant."""
        torch.set_num_threads(self.threads)  # A worker starts with its share of the cores.
        values, train_end = series.values, series.train_end
        training, device = values[:, :train_end], self.setup.device
        too_short = train_end < self.lookback + self.setup.task.horizon
        if too_short or not np.ptp(training, axis=1).any():
            return None
        scaler = Scaler.fit(training, self.recipe.scaling)
        scaled, dates = scaler.scale(values).to(device), calendar(series.times).to(device)
        windows = Windows(scaled, dates, self.lookback, self.lead, self.shape.horizon)
        units = scaler.unit if self.recipe.original_units else np.ones_like(scaler.unit)
        torch.manual_seed(TFB_SEED + self.setup.seed)
        network = self.new_network().to(device)
        train(network, self.recipe, windows, train_end, scaled.new_tensor(units / units.mean()))
        weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
        return _Trained(weights, scaler)

    def _load(self, trained: _Trained | None) -> _Fitted | None:
        if trained is None:
            return None
        weights = {name: torch.from_numpy(value) for name, value in trained.weights.items()}
        network = self.new_network()
        network.load_state_dict(weights, assign=True)
        return _Fitted(network.to(self.setup.device).eval(), trained.scaler)

    def _fitted(self, key: int) -> _Fitted | None:
        if key in self.deferred:
            return self._load(self._train(self.deferred[key]))
        return self.kept.get(key)

    def predict(self, batch: Batch) -> Forecast:
        point = seasonal_naive(self.setup.task, batch.values)
        status = ["fallback"] * len(point)
        pasts = batch.values[..., -self.lookback :]
        times = np.hstack([batch.times[:, -self.lookback :], batch.future_times[:, self.lead :]])
        for row, key in enumerate(batch.series.tolist()):
            if pasts.shape[-1] == self.lookback and (fitted := self._fitted(key)):
                future = self._forecast(fitted, pasts[row], times[row])
                if np.isfinite(future).all():
                    point[row], status[row] = future, "ok"
        return Forecast(point, status=status)

    @torch.no_grad()
    def _forecast(self, fitted: _Fitted, past: Values, times: Times) -> Values:
        inputs = fitted.scaler.scale(past), calendar(times)
        future = fitted.network(*(part[None].to(self.setup.device) for part in inputs))
        return fitted.scaler.restore(future[0])
