"""A dataset of TFB or LSTNet: channels on one clock, in a long, a wide or a bare CSV file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from harness.errors import HarnessError
from netts_protocol import columns

_LONG = ["date", "data", "cols"]
_TEXT = pa.dictionary(pa.int32(), pa.string())
_LAST_NOMINAL_TIME = np.datetime64("2020-01-01", "us")
_RESTORE = "Restore the original file, or run it as your own data, with no --suite."


@dataclass(frozen=True)
class Channels:
    """`values` is (channel, step). `dates` are as the file spells them, if it has any."""

    path: Path
    names: list[str]
    values: NDArray[np.float64]
    dates: pa.Array | None

    def times(self, step_seconds: int) -> NDArray[np.datetime64]:
        """In UTC. Where the file only numbers its rows, an even clock stands in."""
        dates = None if self.dates is None else self.dates.cast(pa.string())
        if dates is None or pc.all(pc.utf8_is_decimal(dates)).as_py():
            return nominal_times(self.values.shape[1], step_seconds)
        try:
            stamps = columns.to_numpy(dates.cast(pa.timestamp("us")))
        except pa.ArrowInvalid:  # Arrow is many times faster, but reads only ISO dates.
            stamps = self._parsed(pd.Index(dates.to_pylist()))
        # A few originals step back at a clock change, and the published figures keep their order.
        if (stamps[1:] < stamps[:-1]).mean() > 0.01:
            raise HarnessError(f"{self.path}: its rows are not in the order of time. {_RESTORE}")
        return stamps

    def _parsed(self, dates: pd.Index) -> NDArray[np.datetime64]:
        times = pd.to_datetime(dates, utc=True, errors="coerce")
        if times.hasnans:
            raise HarnessError(f"{self.path}: {dates[times.isna()][0]!r} is no date. {_RESTORE}")
        return times.tz_localize(None).to_numpy("datetime64[us]")


def nominal_times(steps: int, step_seconds: int) -> NDArray[np.datetime64]:
    return _LAST_NOMINAL_TIME + np.arange(1 - steps, 1) * np.timedelta64(step_seconds, "s")


def read_channels(path: Path) -> Channels:
    """A file named *.txt has no header and no dates. Any may be gzipped."""
    bare = ".txt" in path.suffixes
    try:
        table = csv.read_csv(
            path,
            csv.ReadOptions(use_threads=False, block_size=1 << 24, autogenerate_column_names=bare),
            convert_options=csv.ConvertOptions(
                column_types={"date": _TEXT, "cols": _TEXT, "data": pa.float64()}
            ),
        )
        if not table.num_rows:
            raise ValueError("it has no rows")
        if bare:
            return Channels(path, [str(n) for n in range(table.num_columns)], _wide(table), None)
        if sorted(table.column_names) == sorted(_LONG):
            return _long(path, table.unify_dictionaries())
        if table.column_names[0] != "date":
            raise ValueError("its header is neither date,data,cols nor date and the channels")
        dates, table = columns.whole(table["date"]), table.remove_column(0)
        return Channels(path, table.column_names, _wide(table), dates)
    except (OSError, ValueError, pa.ArrowException) as error:
        raise HarnessError(f"{path}: {error}. {_RESTORE}") from None


def _wide(table: pa.Table) -> NDArray[np.float64]:
    if len(set(table.column_names)) < table.num_columns:
        raise ValueError("two channels have one name")
    return _finite(np.array([columns.to_numpy(columns.whole(c.cast(pa.float64()))) for c in table]))


def _long(path: Path, table: pa.Table) -> Channels:
    """The rows are grouped by their channel's name, so they may be interleaved."""
    dates, channels = columns.whole(table["date"]), columns.whole(table["cols"])
    names, codes = channels.dictionary.to_pylist(), columns.to_numpy(channels.indices)
    counts = np.bincount(codes)
    if counts.min() != counts.max():
        short, long = names[counts.argmin()], names[counts.argmax()]
        raise ValueError(f"the channel {short!r} has {counts.min()} rows, {long!r} {counts.max()}")
    rows = np.argsort(codes, kind="stable").reshape(len(names), -1)
    stamps = columns.to_numpy(dates.indices)[rows]
    if (unlike := np.flatnonzero((stamps != stamps[0]).any(axis=1))).size:
        raise ValueError(f"the channel {names[unlike[0]]!r} has other dates than {names[0]!r}")
    values = _finite(columns.to_numpy(columns.whole(table["data"]))[rows])
    return Channels(path, names, values, dates.take(columns.numbers(rows[0], pa.int64())))


def _finite(values: NDArray[np.float64]) -> NDArray[np.float64]:
    if np.isinf(values).any():
        raise ValueError(f"step {np.argwhere(np.isinf(values))[0, 1] + 1} holds an infinity")
    return values


def find_file(folder: Path, name: str, endings: tuple[str, ...]) -> Path | None:
    """In the folder or one level down, where the originals' archives put them."""
    files = (
        path for ending in endings for at in ("", "*/") for path in folder.glob(at + name + ending)
    )
    return next(files, None)
