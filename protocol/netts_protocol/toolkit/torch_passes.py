"""Splits windows into passes through a network."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch
from torch import Tensor

from netts_protocol import Setup

# Tokens in one pass: on a CPU few enough to stay in the cache, on a GPU enough to fill it.
_TOKENS = {"cpu": 512, "cuda": 16384}
# With fewer tokens, a pass spends its time on fetching weights.
_FEWEST_TOKENS = 128


def in_passes(
    network: Callable[[Tensor], Tensor], contexts: Tensor, tokens_each: int, setup: Setup
) -> Tensor:
    """`network(contexts)` in float32 and bounded memory, and once for contexts that are equal."""
    bits, places = contexts.view(torch.int32).unique(dim=0, return_inverse=True)  # NaN has no order
    distinct = bits.view(torch.float32)
    tokens, device = len(distinct) * tokens_each, torch.device(setup.device)
    # Cores take whole passes. Sharing each small operation, they would wait for each other.
    cores = setup.threads if device.type == "cpu" else 1
    workers = min(cores, len(distinct), math.ceil(tokens / _FEWEST_TOKENS))
    passes = min(len(distinct), workers * math.ceil(tokens / _TOKENS[device.type] / workers))

    def run(part: Tensor) -> Tensor:
        with torch.inference_mode():
            return network(part.to(device)).cpu()

    pool = _pool(workers, setup.threads // workers)
    return torch.cat(list(pool.map(run, distinct.tensor_split(passes))))[places]


@cache
def _pool(workers: int, threads_each: int) -> ThreadPoolExecutor:
    """Threads that outlive a request, since starting them costs a small network too much."""
    return ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(threads_each,))
