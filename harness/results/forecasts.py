"""A cell's forecasts as Parquet: a row for each window, by origin and then by series."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from harness import paths
from harness.data.spans import Rows
from harness.results.arrays import Arrays, DiskArray, read_arrays, read_batches
from harness.suites.task import Task
from netts_protocol import columns

_SCHEMA = pa.schema(
    [
        ("series", pa.string()),
        ("origin", pa.int64()),
        ("status", pa.int8()),
        ("point", pa.list_(pa.float64())),
        ("quantiles", pa.list_(pa.list_(pa.float64()))),
    ]
)
_ROW_GROUP_BYTES = 32 << 20
_BYTES_IN_MEMORY = 64 << 20
NOT_ASKED = -1


@dataclass(frozen=True)
class Answers:
    """Forecasts as the entry gave them, unclipped. `status` indexes the protocol's statuses,
    or is NOT_ASKED. Such a window, like a failed one, holds NaN.

    At one origin `point` is (series, step) and `quantiles` (series, level, step). Those of a whole
    cell have the window as their second axis.
    """

    status: NDArray[np.int8]
    point: NDArray[np.float64]
    quantiles: NDArray[np.float64]

    @classmethod
    def unasked(cls, series: int, levels: int, horizon: int) -> "Answers":
        nothing = np.full((series, levels + 1, horizon), np.nan)
        return cls(np.full(series, NOT_ASKED, np.int8), nothing[:, 0], nothing[:, 1:])

    def of_series(self, rows: Rows) -> "Answers":
        return Answers(self.status[rows], self.point[rows], self.quantiles[rows])

    def last_steps(self, count: int) -> "Answers":
        return Answers(self.status, self.point[..., -count:], self.quantiles[..., -count:])


class ForecastWriter:
    """Takes the answers origin by origin, and holds few of them in memory."""

    def __init__(self, path: Path, task: Task) -> None:
        self._names = columns.strings(task.panel.names)
        self._origins = iter(task.definition.windows.stored_origins)
        self._pending: list[pa.RecordBatch] = []
        self._pending_bytes = 0
        self._writer = pq.ParquetWriter(
            path, _SCHEMA, use_dictionary=["series"], write_statistics=False
        )

    def __enter__(self) -> "ForecastWriter":
        return self

    def __exit__(self, *exception: object) -> None:
        with self._writer:
            self._flush()

    def append(self, answers: Answers) -> None:
        arrays = [
            self._names,
            columns.numbers(np.full(len(self._names), next(self._origins)), pa.int64()),
            columns.numbers(answers.status, pa.int8()),
            columns.nested(answers.point, pa.float64()),
            columns.nested(answers.quantiles, pa.float64()),
        ]
        self._pending.append(pa.RecordBatch.from_arrays(arrays, schema=_SCHEMA))
        self._pending_bytes += answers.point.nbytes + answers.quantiles.nbytes
        if self._pending_bytes > _ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._pending:
            self._writer.write_table(pa.Table.from_batches(self._pending))
        self._pending, self._pending_bytes = [], 0


def as_scored(forecasts: NDArray[np.float64], task: Task) -> NDArray[np.float64]:
    """Clipped at 0 where the task asks for it."""
    return np.maximum(forecasts, 0 if task.definition.clip_at_zero else -np.inf, order="C")


def read_forecasts(path: Path, task: Task, with_quantiles: bool) -> Answers:
    """All of a cell's answers at once."""
    shape = len(task.definition.windows.stored_origins), len(task.panel.names)
    read = read_arrays(path, _columns(with_quantiles))
    return _by_series({name: rows.reshape(*shape, *rows.shape[1:]) for name, rows in read.items()})


def read_by_series(
    path: Path, task: Task, with_quantiles: bool, blocks: Sequence[slice]
) -> Iterator[Answers]:
    """All the windows of each block of series, in bounded memory. The blocks are in order.

    The file is ordered by origin, so a large one is first unpacked onto the disk.
    """
    windows, series = task.definition.windows, len(task.panel.names)
    lines = 1 + len(task.definition.for_model.quantile_levels) if with_quantiles else 1
    series_in_memory = _BYTES_IN_MEMORY // (
        8 * lines * len(windows.stored_origins) * len(windows.steps)
    )
    if series <= series_in_memory:
        yield from map(read_forecasts(path, task, with_quantiles).of_series, blocks)
        return
    with ExitStack() as files:
        unpacked = {
            name: DiskArray(files.enter_context(tempfile.TemporaryFile(dir=paths.cache("scratch"))))
            for name in _columns(with_quantiles)
        }
        for batch in read_batches(path, list(unpacked)):
            for name, rows in batch.items():
                unpacked[name].append(rows)
        held = range(0)
        for block in blocks:
            if block.stop > held.stop:
                stop = max(block.stop, min(series, block.start + series_in_memory))
                held = range(block.start, stop)
                firsts = range(held.start, len(windows.stored_origins) * series, series)
                answers = _by_series(
                    {n: a.read_runs(firsts, len(held)) for n, a in unpacked.items()}
                )
            yield answers.of_series(slice(block.start - held.start, block.stop - held.start))


def read_by_origin(
    path: Path, series: int, with_quantiles: bool = True, first_window: int = 0
) -> Iterator[Answers]:
    """The answers as they were appended."""
    waiting: list[Arrays] = []
    count = 0
    for batch in read_batches(path, _columns(with_quantiles), first_window * series):
        waiting.append(batch)
        count += len(batch["status"])
        if count < series:
            continue
        joined = {name: np.concatenate([part[name] for part in waiting]) for name in batch}
        answers, used = _answers(joined), count - count % series
        for first in range(0, used, series):
            yield answers.of_series(slice(first, first + series))
        count -= used
        waiting = [{name: rows[used:] for name, rows in joined.items()}]


def _columns(with_quantiles: bool) -> list[str]:
    return ["status", "point", "quantiles"] if with_quantiles else ["status", "point"]


def _answers(read: Arrays) -> Answers:
    """Quantiles that were not read, or not given, have no levels."""
    point, quantiles = read["point"], read.get("quantiles", np.empty(0))
    shape = *point.shape[:-1], quantiles.size // point.size, point.shape[-1]
    return Answers(read["status"], point, quantiles.reshape(shape))


def _by_series(by_origin: Arrays) -> Answers:
    return _answers({name: array.swapaxes(0, 1) for name, array in by_origin.items()})
