"""How much of this machine's rate of matrix products a model reaches, in its own environment.

python scripts/in_family.py chronos --weights chronos -- benchmarks/matrix_share.py chronos

Only the dense linear maps that the model really computes count. All its time does.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from pyarrow import csv

from netts_protocol import Batch, Setup, Task
from netts_protocol.contexts import encode_contexts
from netts_protocol.entry import Entry
from netts_protocol.toolkit.torch_linear import Linear

CORES = len(os.sched_getaffinity(0))
SHAPES = {"h_168_24": "1_hour", "m_288_144": "10_minutes"}


def best_rate() -> float:
    """Of float32 products on all cores, by oneDNN or torch's default, in operations a second."""
    x, weight = torch.randn(512, 1024), torch.randn(1024, 1024)
    rates = []
    with ThreadPoolExecutor(CORES, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        for product in (Linear(weight), lambda x: x @ weight) * 5:
            began = time.perf_counter()
            list(pool.map(lambda _, product=product: product(x).shape, range(40 * CORES)))
            rates.append(80 * CORES * x.numel() * len(weight) / (time.perf_counter() - began))
    return max(rates)


def requests(step: str, context: int, horizon: int) -> list[bytes]:
    folder = Path(os.environ["NETTS_DATA"], "cesnet/ip_addresses_sample", f"agg_{step}")
    tables = [csv.read_csv(path) for path in sorted(folder.glob("*.csv"))]
    values = np.stack([np.bincount(t["id_time"], t["n_bytes"], 40298) for t in tables])
    keys = np.arange(len(values))
    times = np.tile(np.arange(context + horizon).astype("M8[h]"), (len(keys), 1))
    contexts = (values[:, origin - context : origin] for origin in range(5400, 6700, 160))
    clocks = np.hsplit(times, [context])
    return [encode_contexts([Batch(keys, keys, part, *clocks)]) for part in contexts]


def main(model: str) -> None:
    rate, counts, forward = best_rate(), [], Linear.forward

    def counted(self: Linear, x: torch.Tensor) -> torch.Tensor:
        result = forward(self, x)
        counts.append(2 * x.numel() * result.shape[-1])
        return result

    Linear.forward = counted
    for config, step in SHAPES.items():
        task = Task(*map(int, config.split("_")[1:]))
        weights = os.environ[f"NETTS_WEIGHTS_{model.upper()}"]
        entry = Entry(Path("models", model), Setup(task, model, weights=weights, threads=CORES))
        first, *others = requests(step, task.context, task.horizon)
        entry.forecast(first)
        counts.clear()
        began = time.perf_counter()
        for request in others:
            entry.forecast(request)
        reached = sum(counts) / (seconds := time.perf_counter() - began)
        print(
            f"{model} on {config}: {seconds / len(others):.2f} s a request, {reached / 1e9:.0f} of "
            f"{rate / 1e9:.0f} GFLOP/s on {CORES} cores, {reached / rate:.0%}"
        )


if __name__ == "__main__":
    main(sys.argv[1])
