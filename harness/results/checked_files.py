"""Files that tell when they are damaged."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from harness.errors import HarnessError
from harness.hashing import digest

DAMAGE = (OSError, ValueError, TypeError, KeyError, pa.ArrowException)
_CHECKSUM = "checksum"


@contextmanager
def intact(path: Path, fix: str = "delete it and repeat the run") -> Iterator[None]:
    """Turn a failure to read `path` into a message that names it."""
    try:
        yield
    except DAMAGE as error:
        raise HarnessError(f"{path} is damaged ({error}). Restore it, or {fix}.") from None


def check_hash(found: str, recorded: str | None) -> None:
    if found != recorded:
        raise ValueError("it was altered: its hash is not the recorded one")


def write_record(path: Path, record: dict[str, Any]) -> None:
    """Write a JSON record with a checksum of its fields."""
    path.write_text(json.dumps(record | {_CHECKSUM: digest(record)}, indent=1))


def read_record(path: Path) -> Any:
    """The records of format 1 have no checksum."""
    record = dict(json.loads(path.read_bytes()))
    if _CHECKSUM in record:
        recorded = record.pop(_CHECKSUM)
        check_hash(digest(record), recorded)
    return record


def columns_digest(columns: dict[str, NDArray[np.float64]]) -> str:
    """A digest of the columns' names and values."""
    return digest({name: hashlib.sha256(c.tobytes()).hexdigest() for name, c in columns.items()})
