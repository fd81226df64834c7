"""The truth, stored beside the forecasts so that a results folder can be scored by itself."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from harness.data.panel import Panel
from harness.results.arrays import read_arrays
from netts_protocol import columns
from netts_protocol.contexts import TIME

_ROW_GROUP_VALUES = 1 << 21


def write_panel(folder: Path, panel: Panel) -> None:
    times = pa.Table.from_arrays([columns.numbers(panel.times, TIME)], ["time"])
    pq.write_table(times, folder / "times.parquet", use_dictionary=False)
    tables = _row_groups(panel)
    first = next(tables)
    with pq.ParquetWriter(
        folder / "series.parquet", first.schema, use_dictionary=False, write_statistics=False
    ) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _row_groups(panel: Panel) -> Iterator[pa.Table]:
    parts = {
        name: part
        for name in ("values", "past_covariates", "future_covariates")
        if (part := getattr(panel, name)) is not None
    }
    size = max(1, _ROW_GROUP_VALUES // len(panel.times))
    for start in range(0, len(panel.names), size):
        rows = slice(start, start + size)
        arrays = [columns.nested(part[rows], pa.float64()) for part in parts.values()]
        yield pa.Table.from_arrays(
            [columns.strings(panel.names[rows]), *arrays], ["series", *parts]
        )


def read_panel(folder: Path) -> Panel:
    times = read_arrays(folder / "times.parquet", ["time"])["time"]
    parts = pq.read_schema(folder / "series.parquet").names[1:]
    return Panel(_read_names(folder), times=times, **read_arrays(folder / "series.parquet", parts))


def _read_names(folder: Path) -> list[str]:
    return pq.ParquetFile(folder / "series.parquet").read(["series"])["series"].to_pylist()


class LazyPanel(Panel):
    """Reads its values when they are first used, which cached scores never do.

    Its digest is its folder's name, which `read` checks.
    """

    def __init__(self, folder: Path, read: Callable[[], Panel]) -> None:
        vars(self).update(digest=folder.name, _read=cache(read))

    def __getattribute__(self, name: str) -> Any:
        if name in ("names", "values", "times", "past_covariates", "future_covariates"):
            return getattr(self._read(), name)
        return super().__getattribute__(name)
