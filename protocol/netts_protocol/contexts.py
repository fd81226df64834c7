"""Context windows as Parquet: what an entry is sent."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from netts_protocol import columns
from netts_protocol.adapter import Batch
from netts_protocol.messages import VERSION

TIME = pa.timestamp("us", "UTC")
SCHEMA = pa.schema(
    [
        ("window", pa.int64()),
        ("series", pa.int64()),
        ("channel", pa.int32()),
        ("role", pa.string()),
        ("values", pa.list_(pa.float64())),
        ("times", pa.list_(TIME)),
    ],
    metadata={"netts.protocol": str(VERSION)},
)
ROLES = ("target", "past_covariate", "future_covariate")


def encode_contexts(batches: Iterable[Batch]) -> bytes:
    sink = pa.BufferOutputStream()
    # A request lives for one pipe transfer, so nothing is spent on making it small.
    with pq.ParquetWriter(
        sink, SCHEMA, compression="none", use_dictionary=False, write_statistics=False
    ) as writer:
        for batch in batches:
            writer.write_table(_rows(batch))
    return bytes(sink.getvalue())


def _rows(batch: Batch) -> pa.Table:
    count = len(batch.windows)
    targets = batch.values.reshape(count, -1, batch.values.shape[-1])
    by_role = zip(ROLES, (targets, batch.past_covariates, batch.future_covariates), strict=True)
    parts = {role: part for role, part in by_role if part is not None}
    layout = [
        (role, channel, part.shape[2])
        for role, part in parts.items()
        for channel in range(part.shape[1])
    ]
    roles, channels, lengths = zip(*layout, strict=True)
    values = np.hstack([part.reshape(count, -1) for part in parts.values()])

    times = np.hstack([batch.times, batch.future_times])
    new_clock = np.concatenate([[True], (times[1:] != times[:-1]).any(axis=1)])
    time_lengths = np.zeros((count, len(layout)), int)
    time_lengths[new_clock, 0] = times.shape[1]
    return pa.Table.from_arrays(
        [
            columns.numbers(np.repeat(batch.windows, len(layout)), pa.int64()),
            columns.numbers(np.repeat(batch.series, len(layout)), pa.int64()),
            columns.numbers(np.tile(channels, count), pa.int32()),
            columns.strings(roles * count),
            columns.lists(columns.numbers(values, pa.float64()), np.tile(lengths, count)),
            columns.lists(columns.numbers(times[new_clock], TIME), time_lengths.ravel()),
        ],
        schema=SCHEMA,
    )


def decode_contexts(payload: bytes, multivariate: bool = False) -> list[Batch]:
    """One batch for each shape of window in a request."""
    table = pq.ParquetFile(pa.BufferReader(payload)).read(use_threads=False)
    column = {name: columns.whole(table[name]) for name in SCHEMA.names}
    windows, series = columns.to_numpy(column["window"]), columns.to_numpy(column["series"])
    values, value_starts, value_lengths = _ragged(column["values"])
    times, time_starts, time_lengths = _ragged(column["times"])
    clock_row = np.maximum.accumulate(np.where(time_lengths > 0, np.arange(len(windows)), 0))
    roles = column["role"].to_pylist()

    first_rows = np.flatnonzero(np.concatenate([[True], windows[1:] != windows[:-1]])).tolist()
    by_shape = defaultdict(list)
    for first, end in zip(first_rows, [*first_rows[1:], len(windows)], strict=True):
        by_shape[value_lengths[first], tuple(roles[first:end])].append(first)

    batches = []
    for (context, window_roles), members in by_shape.items():
        firsts = np.array(members)
        parts: dict[str, Any] = {}
        for role in set(window_roles):
            rows = firsts[:, None] + np.flatnonzero(np.array(window_roles) == role)
            parts[role] = _gather(values, value_starts[rows], value_lengths[rows[0, 0]])
        clocks = clock_row[firsts]
        stamps = _gather(times, time_starts[clocks], time_lengths[clocks[0]])
        batch = Batch(
            windows=windows[firsts],
            series=series[firsts],
            values=parts["target"],
            times=stamps[:, :context],
            future_times=stamps[:, context:],
            past_covariates=parts.get("past_covariate"),
            future_covariates=parts.get("future_covariate"),
        )
        if not multivariate and batch.values.shape[1] > 1:
            raise ValueError("A window has several target channels, but the model takes one.")
        batches.append(batch if multivariate else replace(batch, values=batch.values[:, 0]))
    return batches


def _ragged(column: pa.Array) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    items, lengths = columns.unnest(column)
    return columns.to_numpy(items), np.cumsum(lengths) - lengths, lengths


def _gather(items: NDArray[Any], starts: NDArray[Any], length: int) -> NDArray[Any]:
    return np.lib.stride_tricks.sliding_window_view(items, length)[starts]
