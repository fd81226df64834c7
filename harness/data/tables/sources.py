"""A file, a folder or a data frame, opened as sheets."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from lzma import LZMAError
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from harness.data.tables import limits
from harness.data.tables.delimited import read_delimited
from harness.data.tables.layout import NoTableError
from harness.data.tables.partitions import with_keys
from harness.data.tables.reading import Reading
from harness.data.tables.sheet import (
    PIECE_ROWS,
    Sheet,
    column_names,
    plain_types,
    sheet_of,
    spelt_out,
)
from harness.errors import HarnessError
from harness.folders import files_outside_results

FRAME = "The data frame"
_ENDING = re.compile(r"\.((csv|tsv|txt)(\.(gz|bz2|xz|zip))?|parquet|pq)$", re.I)
_LEAST_EPOCH = 10**8
_FORMS = "Give a CSV, TSV or Parquet file, or a folder of them."


def open_sheets(source: object, reading: Reading) -> tuple[list[Sheet], list[str]]:
    """The sheets that have rows, and the names of a folder's files that are no tables."""
    sheets, others = _files(source, reading) if isinstance(source, Path) else ([_frame(source)], [])
    label = str(source) if isinstance(source, Path) else FRAME
    rows = sum(sheet.rows for sheet in sheets)
    limits.check_count(label, rows, limits.MAX_VALUES, "rows", "Split the data")
    if not rows:
        raise HarnessError(f"{label} has no rows. Check the export.")
    if not any(sheet.separator for sheet in sheets):
        for option in ("encoding", "separator", "header_line"):
            if getattr(reading, option) is not None:
                flag = option.replace("_", "-")
                raise HarnessError(f"{label} is not text, so it has no use for --{flag}. Drop it.")
    return [sheet for sheet in sheets if sheet.rows], others


def _files(path: Path, reading: Reading) -> tuple[list[Sheet], list[str]]:
    # One Parquet file is open at a time: a large folder would run out of descriptors.
    opener = lru_cache(1)(partial(pq.ParquetFile, pre_buffer=False, buffer_size=1 << 20))
    if not path.is_dir():
        if not path.is_file():
            raise HarnessError(f"--data {path}: there is no such file or folder. {_FORMS}")
        if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".json", ".toml"):
            raise HarnessError(f"{path} cannot be read. {_FORMS} A saved suite goes to --suite.")
        return [_opened(path, path.name, reading, opener)], []
    found = files_outside_results(path)
    names = list(found)
    files = {name: found[name] for name in names if _ENDING.search(name)}
    text = sum(file.stat().st_size for file in files.values() if not _is_parquet(file))
    fix = "Save the files as Parquet"
    limits.check_count(str(path), text, limits.MAX_TEXT_BYTES, "bytes of text", fix)
    sheets = {}
    for name, file in files.items():
        try:
            sheets[name] = with_keys(_opened(file, name, reading, opener), name)
        except NoTableError:
            if file.suffix.lower() != ".txt":
                raise
    if not sheets:
        raise HarnessError(f"{path} holds no tables. {_FORMS}")
    return list(sheets.values()), [name for name in names if name not in sheets]


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def _opened(
    path: Path, file_name: str, reading: Reading, opener: Callable[[Path], pq.ParquetFile]
) -> Sheet:
    name = _ENDING.sub("", file_name)
    with _intact(path):
        return (
            _parquet(path, name, opener)
            if _is_parquet(path)
            else read_delimited(path, name, reading)
        )


def _parquet(path: Path, name: str, opener: Callable[[Path], pq.ParquetFile]) -> Sheet:
    schema, rows = opener(path).schema_arrow, opener(path).metadata.num_rows
    names = column_names(str(path), schema.names)
    stored = dict(zip(names, schema.names, strict=True))

    def read(column: str) -> Iterator[pa.Array]:
        with _intact(path):
            for batch in opener(path).iter_batches(PIECE_ROWS, columns=[stored[column]]):
                yield spelt_out(batch[stored[column]])

    return Sheet(str(path), name, plain_types(names, schema), rows, read)


@contextmanager
def _intact(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, LZMAError, BadZipFile, pa.ArrowException) as error:
        raise HarnessError(f"{path} cannot be read ({error}). Export or copy it again.") from None


def _frame(frame: Any) -> Sheet:
    if isinstance(frame, pd.DataFrame | pd.Series):
        table = _from_pandas(pd.DataFrame(frame))
    elif hasattr(frame, "__arrow_c_stream__"):
        table = pa.table(frame)
    else:
        raise HarnessError(f"data is a {type(frame).__name__}. Give a path or a data frame.")
    return replace(sheet_of(table, FRAME, "frame"), place=lambda row: f"position {row}")


def _from_pandas(frame: pd.DataFrame) -> pa.Table:
    """The index counts as columns, unless it only numbers the rows or repeats a column."""

    def numbers_rows(level: "pd.Index[Any]") -> bool:
        return (
            frame.index.nlevels == 1 and level.dtype.kind == "i" and not level.min() > _LEAST_EPOCH
        )

    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    columns: list[tuple[object, Any]] = [
        (level.name or "", level)
        for level in levels
        if (not numbers_rows(level) if level.name is None else level.name not in frame.columns)
    ]
    columns += [("/".join(map(str, n)) if isinstance(n, tuple) else n, v) for n, v in frame.items()]
    return pa.table([_array(values) for _, values in columns], [str(name) for name, _ in columns])


def _array(values: Any) -> pa.Array:
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.array.to_timestamp()
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        # Mixed types are read as text is, which names the cell that does not fit.
        return pa.array(values.astype("string"), from_pandas=True)
