"""Parquet columns of equally long lists, read as arrays."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from harness.errors import HarnessError
from netts_protocol import columns

_BATCH_BYTES = 1 << 20
Arrays = dict[str, NDArray[Any]]


def read_batches(path: Path, names: list[str], first_row: int = 0) -> Iterator[Arrays]:
    """The columns from a row on, a few rows at a time."""
    file = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
    if not file.metadata.num_rows:
        raise ValueError("it has no rows")
    # Not from a column's own metadata: if that is damaged, pyarrow aborts the process.
    group = file.metadata.row_group(0)
    size = max(1, _BATCH_BYTES * group.num_rows // max(1, group.total_byte_size))
    groups, skipped = list(range(file.num_row_groups)), first_row
    while groups and skipped >= file.metadata.row_group(groups[0]).num_rows:
        skipped -= file.metadata.row_group(groups.pop(0)).num_rows
    for batch in file.iter_batches(size, groups, names, use_threads=False):
        if skipped < len(batch):
            yield {name: columns.from_nested(batch[name])[skipped:] for name in names}
        skipped = max(0, skipped - len(batch))


def read_arrays(path: Path, names: list[str]) -> Arrays:
    """Small batches go straight into the result, which halves the memory and so the time."""
    rows, done = pq.read_metadata(path).num_rows, 0
    arrays: Arrays = {}
    for batch in read_batches(path, names):
        for name, part in batch.items():
            if name not in arrays:
                arrays[name] = np.empty((rows, *part.shape[1:]), part.dtype)
            arrays[name][done : done + len(part)] = part
        done += len(part)
    return arrays


class DiskArray:
    """An array that grows by rows in a file, and takes no memory but for what is read back."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._no_rows: NDArray[Any] = np.empty(0)

    def append(self, rows: NDArray[Any]) -> None:
        try:
            self._file.write(rows.data)
            self._file.flush()
        except OSError as error:
            raise HarnessError(
                f"Cannot unpack forecasts in the cache: {error.strerror}. Free some space there, "
                "or set NETTS_CACHE to a folder that has more."
            ) from None
        self._no_rows = rows[:0].copy()

    def read_runs(self, firsts: range, length: int) -> NDArray[Any]:
        """(run, row, ...): so many consecutive rows from each of the `firsts` on."""
        runs = np.empty((len(firsts), length, *self._no_rows.shape[1:]), self._no_rows.dtype)
        descriptor, row_bytes, run_bytes = self._file.fileno(), runs.strides[1], runs.strides[0]
        for first, run in zip(firsts, runs, strict=True):
            if os.preadv(descriptor, [run], first * row_bytes) < run_bytes:
                raise ValueError("it has too few rows")
        return runs
