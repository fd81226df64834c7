"""Files for the user: whole or not at all."""

import codecs
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from harness.errors import HarnessError
from harness.progress import encodable
from harness.report.tables import not_a_formula, one_line


@contextmanager
def written(path: Path) -> Iterator[BinaryIO]:
    """A file that takes this name once it is complete."""
    if path.exists() and not path.is_file():
        raise HarnessError(f"{path} is not a regular file. Give --out the name of a file.")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            try:
                yield file
                file.flush()
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise HarnessError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place with --out."
        ) from None


def write_tables(tables: Iterator[pa.Table], file: BinaryIO, style: str) -> int:
    """Write tables of one schema as one CSV or Parquet file, and count their rows."""
    if style == "csv":
        tables = map(
            partial(_for_csv, name=_for_terminal if file.isatty() else not_a_formula), tables
        )
    first, rows = next(tables), 0
    with (csv.CSVWriter if style == "csv" else pq.ParquetWriter)(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            rows += len(table)
    return rows


def _for_terminal(name: str) -> str:
    """Arrow writes UTF-8, and a terminal in another encoding takes some of its bytes for codes."""
    is_utf_8 = codecs.lookup(sys.stdout.encoding).name == "utf-8"
    return encodable(one_line(not_a_formula(name)), "utf-8" if is_utf_8 else "ascii")


def _for_csv(table: pa.Table, name: Callable[[str], str]) -> pa.Table:
    """Names are made safe. Times are spelt here: Arrow would need the system's table of zones."""
    for index, field in enumerate(table.schema):
        if field.type == pa.string() or pa.types.is_timestamp(field.type):
            column = table[index].combine_chunks().dictionary_encode()
            distinct = column.dictionary.to_numpy(zero_copy_only=False)
            texts = (
                [*map(name, distinct)]
                if field.type == pa.string()
                else np.datetime_as_string(distinct, "s", "UTC")
            )
            table = table.set_column(index, field.name, pa.array(texts).take(column.indices))
    return table
