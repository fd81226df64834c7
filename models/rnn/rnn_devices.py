"""Keeps a device full: a series on each CPU core, or a stack of series on a GPU.

Stacks have a fixed size and are padded to it. Kernels are chosen by shape and round differently,
and training would amplify that into a dependence on the number of series.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from rnn_networks import Network, Weights
from rnn_training import Recipe, train

from netts_protocol import Values
from netts_protocol.toolkit.worker_pool import start_workers

_GPU_BYTES, _GPU_SERIES = 4 * 2**30, 64


@dataclass(frozen=True)
class Job:
    """Series of one length, each of which is to train a network of its own."""

    network: Network
    recipe: Recipe
    values: Values
    train_end: int


def stacks(rows: NDArray[np.intp], size: int) -> Iterator[tuple[NDArray[np.intp], int]]:
    """`size` rows at a time, with how many of them are not padding."""
    for start in range(0, len(rows), size):
        members = rows[start : start + size]
        yield np.resize(members, size), len(members)


def gpu_stack_size(job: Job) -> int:
    steps = job.recipe.batch_size * job.network.context
    return max(1, min(_GPU_SERIES, _GPU_BYTES // (4 * steps * job.network.floats_per_step)))


def train_in_stacks(job: Job, size: int, device: str) -> Iterator[Weights]:
    for rows, count in stacks(np.arange(len(job.values)), size):
        stack = train(job.network, job.recipe, job.values[rows], job.train_end, device)
        yield from (_member(stack, row) for row in range(count))


def train_on_cores(jobs: list[Job], cores: int) -> Iterator[Weights]:
    """Each series trains on one thread: a step's operations are too small to split."""
    singles = [replace(job, values=values[None]) for job in jobs for values in job.values]
    with start_workers(min(cores, len(singles))) as pool:
        yield from (_member(stack, 0) for stack in pool.map(_train_on_one_core, singles))


def _train_on_one_core(job: Job) -> dict[str, NDArray[np.float32]]:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Vanishing gradients pass through denormals, which are slow.
    return train(job.network, job.recipe, job.values, job.train_end, "cpu")


def _member(stack: dict[str, NDArray[np.float32]], row: int) -> Weights:
    return {name: torch.from_numpy(values[row]) for name, values in stack.items()}
