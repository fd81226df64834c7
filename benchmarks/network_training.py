"""The networks of TFB and LSTNet that take a shortcut, beside their plain calls, without start-up.

python scripts/in_family.py neural -- benchmarks/network_training.py [MODEL]...

Each trains for one epoch on 8 made-up channels, and validates on a seventh as many windows. The
history is doubled until our side takes two seconds.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from neural_adapter import Neural

from netts_protocol import Batch, History, Setup, Task
from netts_protocol.manifest import read_manifest

sys.path.append(str(Path(__file__).with_name("plain")))
import plain_neural
from model_call import Series

MODELS = read_manifest(Path("models/neural")).models
TASK = Task(96, 96, channels=8)
LEAST_SECONDS = 2
WITH_SHORTCUTS = ("timesnet", "tcn", "rnn")


def made_up(windows: int) -> Series:
    train_end = windows + TASK.context + TASK.horizon - 1
    origin = train_end + TASK.horizon + windows // 7
    steps = origin + TASK.horizon
    values = np.random.default_rng().normal(size=(TASK.channels, steps)).cumsum(1)
    return Series(values, np.arange(steps).astype("M8[h]"), train_end, [origin], TASK.context)


def our_seconds(setup: Setup, series: Series) -> float:
    (origin,), key = series.origins, np.zeros(1, int)
    clocks = np.hsplit(series.times[None], [origin])
    history = History(Batch(key, key, series.values[None, :, :origin], *clocks), series.train_end)
    adapter, began = Neural(setup), time.perf_counter()
    adapter.fit([history])
    return time.perf_counter() - began


def main(name: str) -> None:
    params = MODELS[name].params | {"epochs": 1}
    setup = Setup(TASK, name, params)
    windows = params["batch_size"]
    while (ours := our_seconds(setup, series := made_up(windows))) < LEAST_SECONDS:
        windows *= 2
    call, began = plain_neural.start(setup), time.perf_counter()
    call(series)
    plain = time.perf_counter() - began
    print(f"{name:26}{windows:7} windows {ours:6.1f} s, plain {plain:6.1f} s: {plain / ours:.1f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.optim.Adam(torch.nn.Linear(1, 1).parameters())  # Its first use imports the compiler.
    for model in sys.argv[1:] or WITH_SHORTCUTS:
        main(model)
