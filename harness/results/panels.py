"""The truth, stored beside the forecasts so that a results folder can be scored by itself.

`series.parquet` has a row for each series, and `times.parquet` one for each time. A ragged panel's
lists differ in length, and `spans.parquet` says where each lies.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cache
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from harness.data.panel import LAYERS, Layer, Panel, Values
from harness.data.spans import Spans, end_to_end
from harness.results.arrays import read_arrays
from netts_protocol import columns
from netts_protocol.contexts import TIME

_ROW_GROUP_VALUES = 1 << 21
_SERIES, _TIMES, _SPANS = "series.parquet", "times.parquet", "spans.parquet"
_SPAN_COLUMNS = ["lengths", "time_offsets", "starts"]
_PANEL_FIELDS = frozenset(field.name for field in fields(Panel))


def write_panel(folder: Path, panel: Panel) -> None:
    by_time = {"time": columns.numbers(panel.times, TIME)}
    if panel.clock_covariates is not None:
        by_time["covariates"] = columns.nested(panel.clock_covariates.T, pa.float64())
    pq.write_table(pa.table(by_time), folder / _TIMES, use_dictionary=False)
    if spans := panel.spans:
        places = {name: columns.numbers(getattr(spans, name), pa.int64()) for name in _SPAN_COLUMNS}
        shared = json.dumps({"steps": spans.steps, "one_clock": spans.one_clock})
        pq.write_table(pa.table(places, metadata={"spans": shared}), folder / _SPANS)
    tables = _row_groups(panel)
    first = next(tables)
    with pq.ParquetWriter(
        folder / _SERIES, first.schema, use_dictionary=False, write_statistics=False
    ) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _row_groups(panel: Panel) -> Iterator[pa.Table]:
    layers = [layer for layer in LAYERS if getattr(panel, layer) is not None]
    for rows in panel.groups(_ROW_GROUP_VALUES):
        names = columns.strings(panel.names[rows.start : rows.stop])
        arrays = [_column(panel, layer, rows) for layer in layers]
        yield pa.Table.from_arrays([names, *arrays], ["series", *layers])


def _column(panel: Panel, layer: Layer, rows: range) -> pa.Array:
    """A list of values for each series, or a list of those for its covariates."""
    lines = [line for row in rows for line in panel.lines(row, layer)]
    numbers = columns.numbers(np.concatenate(lines), pa.float64())
    column = columns.lists(numbers, [len(line) for line in lines])
    if layer == "values":
        return column
    return columns.lists(column, np.full(len(rows), len(lines) // len(rows)))


def read_panel(folder: Path) -> Panel:
    by_time = read_arrays(folder / _TIMES, pq.read_schema(folder / _TIMES).names)
    file = pq.ParquetFile(folder / _SERIES)
    names, layers = file.read(["series"])["series"].to_pylist(), file.schema_arrow.names[1:]
    if not (folder / _SPANS).exists():
        full: dict[str, Any] = read_arrays(folder / _SERIES, layers)
        return Panel(names, times=by_time["time"], **full)
    places: dict[str, Any] = read_arrays(folder / _SPANS, _SPAN_COLUMNS)
    shared = json.loads(pq.read_schema(folder / _SPANS).metadata[b"spans"])
    spans = Spans(offsets=end_to_end(places["lengths"]), **places, **shared)
    flat: dict[str, Any] = {
        layer: _read_flat(file, layer, int(spans.lengths.sum())) for layer in layers
    }
    marks = by_time["covariates"].T if "covariates" in by_time else None
    return Panel(names, times=by_time["time"], spans=spans, clock_covariates=marks, **flat)


def _read_flat(file: pq.ParquetFile, layer: str, size: int) -> Values:
    """A ragged panel's values or covariates, a row group at a time."""
    groups = range(file.num_row_groups)
    if 8 * size > sum(file.metadata.row_group(group).total_byte_size for group in groups):
        raise ValueError(f"it has no room for {size} values")
    flat, done = np.empty((0, 0)), 0
    for group in groups:
        column = columns.whole(file.read_row_group(group, [layer], use_threads=False)[layer])
        lines = column if layer == "values" else pc.list_flatten(column)
        count = len(lines) // max(1, len(column))
        if not group:
            flat = np.empty((count, size))
        part = np.empty(0)
        for index in range(count):
            own = lines if count == 1 else lines[index::count]
            part = columns.to_numpy(pc.list_flatten(own))
            flat[index, done : done + len(part)] = part
        done += len(part)
    if done != size:
        raise ValueError(f"it has {done} values, not {size}")
    return flat[0] if layer == "values" else flat


class LazyPanel(Panel):
    """Reads its values when they are first used, which cached scores never do.

    Its digest is its folder's name, which `read` checks.
    """

    def __init__(self, folder: Path, read: Callable[[], Panel]) -> None:
        vars(self).update(digest=folder.name, _read=cache(read), _lock=Lock())

    def __getattribute__(self, name: str) -> Any:
        if name in _PANEL_FIELDS:
            with self._lock:  # or each thread that scores would read its own copy
                return getattr(self._read(), name)
        return super().__getattribute__(name)
