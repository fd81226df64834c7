"""The entry of every neural method: one network for each series, or for each set of channels."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial

import neural_parameters
import numpy as np
import torch
from networks.parts import Network, Shape
from neural_training import Recipe, train
from neural_windows import Scaler, Times, Windows, calendar

from netts_protocol import Batch, Forecast, History, Setup, Unsupported, Values
from netts_protocol.toolkit.naive import seasonal_naive
from netts_protocol.toolkit.parameters import fixed_lookback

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
        torch.set_num_threads(setup.threads)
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
        self.models: dict[int, Callable[[], _Fitted | None]] = {}

    def fit(self, histories: list[History]) -> None:
        count = sum(len(history.batch.series) for history in histories)
        size = 4 * self.parameter_count * count
        validated = any(h.train_end < h.batch.values.shape[-1] for h in histories)
        if validated and size > _MAX_BYTES:
            raise Unsupported(
                f"networks for {count} series take {size / 2**30:.0f} GiB, and the limit is "
                f"{_MAX_BYTES >> 30}; make the network smaller, or run fewer series"
            )
        for history in histories:
            batch = history.batch
            for key, values, times in zip(batch.series, batch.values, batch.times, strict=True):
                model: Callable[[], _Fitted | None]
                model = partial(self._train, values, times, history.train_end)
                # Otherwise it is the fixed strategy's one forecast, for which it is trained then.
                if validated or size <= _MAX_UNVALIDATED_BYTES:
                    model = cache(model)
                    model()
                self.models[int(key)] = model

    def _train(self, values: Values, times: Times, train_end: int) -> _Fitted | None:
        training, device = values[:, :train_end], self.setup.device
        too_short = train_end < self.lookback + self.setup.task.horizon
        if too_short or not np.ptp(training, axis=1).any():
            return None
        scaler = Scaler.fit(training, self.recipe.scaling)
        scaled, dates = scaler.scale(values).to(device), calendar(times).to(device)
        windows = Windows(scaled, dates, self.lookback, self.lead, self.shape.horizon)
        units = scaler.unit if self.recipe.original_units else np.ones_like(scaler.unit)
        torch.manual_seed(TFB_SEED + self.setup.seed)
        network = self.new_network().to(device)
        train(network, self.recipe, windows, train_end, scaled.new_tensor(units / units.mean()))
        return _Fitted(network, scaler)

    def predict(self, batch: Batch) -> Forecast:
        point = seasonal_naive(self.setup.task, batch.values)
        status = ["fallback"] * len(point)
        pasts = batch.values[..., -self.lookback :]
        times = np.hstack([batch.times[:, -self.lookback :], batch.future_times[:, self.lead :]])
        for row, key in enumerate(batch.series.tolist()):
            if (
                pasts.shape[-1] == self.lookback
                and key in self.models
                and (fitted := self.models[key]())
            ):
                future = self._forecast(fitted, pasts[row], times[row])
                if np.isfinite(future).all():
                    point[row], status[row] = future, "ok"
        return Forecast(point, status=status)

    @torch.no_grad()
    def _forecast(self, fitted: _Fitted, past: Values, times: Times) -> Values:
        inputs = fitted.scaler.scale(past), calendar(times)
        future = fitted.network(*(part[None].to(self.setup.device) for part in inputs))
        return fitted.scaler.restore(future[0])
