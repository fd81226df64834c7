"""Worker processes that keep to their share of the cores and never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

_Result = TypeVar("_Result")


def start_workers(count: int, threads: int = 1) -> ProcessPoolExecutor:
    """A pool of `count` processes, each with so many `threads` for its numerical libraries.

    Call this after the slow imports: the workers are forks, and inherit them.
    """
    pool = ProcessPoolExecutor(
        count, multiprocessing.get_context("fork"), _prepare_worker, (threads,)
    )
    pool.submit(int).result()  # The first task starts them all.
    return pool


def map_on_cores(
    cores: int, function: Callable[..., _Result], *arguments: Sequence[Any]
) -> list[_Result]:
    """`list(map(function, *arguments))`, with the calls spread over processes.

    A single call stays in this process, where it has all the threads. So do a worker's calls.
    """
    if (workers := min(cores, len(arguments[0]))) < 2 or multiprocessing.parent_process():
        return list(map(function, *arguments))
    with start_workers(workers, cores // workers) as pool:
        return list(pool.map(function, *arguments))


def _prepare_worker(threads: int) -> None:
    threadpool_limits(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
