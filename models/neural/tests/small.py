"""Every model at a size that trains in a moment, and a way to drive it."""

from pathlib import Path

import numpy as np
from neural_adapter import Neural

from netts_protocol import Batch, History, Setup, Task
from netts_protocol.manifest import read_manifest

MODELS = read_manifest(Path(__file__).parents[1]).models
SMALL = {
    "epochs": 1,
    "batch_size": 32,
    "learning_rate": 0.01,
    "decay": 1.0,
    "dropout": 0.05,
    "width": 16,
    "feed_forward": 16,
    "layers": 1,
    "heads": 2,
    "filters": 8,
    "blocks": 2,
    "period": 6,
    "order": 16,
    "periods": 2,
    "kernels": 2,
    "scales": [3, 4],
    "patch": 6,
    "stride": 3,
}


def build(model, task, seed=0, cores=1, **changes):
    defaults = MODELS[model].params
    params = {name: SMALL.get(name, value) for name, value in defaults.items()} | changes
    return Neural(Setup(task, model, params, seed=seed, threads=cores))


def batch(values, start, end, horizon=0):
    """Steps [start, end) of hourly values of (series, channels, steps)."""
    keys = np.arange(len(values))
    hours = np.datetime64("2024-01-01", "us") + np.arange(start, end + horizon).astype("m8[h]")
    times = np.tile(hours, (len(values), 1))
    length = end - start
    return Batch(keys, keys, values[..., start:end], times[:, :length], times[:, length:])


def fitted(model, values, lookback=12, horizon=6, validation=12, last_step_only=False, **changes):
    """A model that is fitted on all but the last `horizon` steps."""
    task = Task(lookback, horizon, channels=values.shape[1], last_step_only=last_step_only)
    adapter = build(model, task, **changes)
    origin = values.shape[-1] - horizon
    adapter.fit([History(batch(values, 0, origin), origin - validation)])
    return adapter


def forecast(adapter, values):
    """Its forecast of the last steps."""
    horizon = adapter.setup.task.horizon
    origin = values.shape[-1] - horizon
    return adapter.predict(batch(values, origin - adapter.lookback, origin, horizon))


def seasonal(steps, channels=1):
    """One series whose period of 12 has another phase in each channel."""
    angles = 2 * np.pi * np.arange(steps) / 12 + np.arange(channels)[:, None]
    noise = np.random.default_rng(0).normal(0, 0.02, angles.shape)
    return (np.sin(angles) + noise)[None]
