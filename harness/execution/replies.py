"""An entry's answers, checked before anything of them is believed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from harness.errors import CellFailure
from harness.execution.arrow_stream import read_table
from harness.results.forecasts import Answers
from netts_protocol import VERSION, Setup, columns
from netts_protocol.forecasts import SCHEMA, STATUSES
from netts_protocol.plain import is_plain

SEE_PROTOCOL = "Follow docs/protocol.md"
_HELLO_FIELDS = {
    "versions": dict,
    "capabilities": dict,
    "params": dict,
    "parameter_count": int,
    "device": str,
    "dtype": str,
}
_FAILED = STATUSES.index("failed")


def checked_hello(header: dict[str, Any], setup: Setup) -> dict[str, Any]:
    if header.get("protocol") != VERSION:
        raise CellFailure(
            f"it speaks protocol {header.get('protocol')!r:.40}, not {VERSION}",
            "Rebuild its image with this release's SDK",
        )
    for name, kind in _HELLO_FIELDS.items():
        value = header.get(name)
        flags = value.values() if name == "capabilities" and isinstance(value, dict) else ()
        if not (isinstance(value, kind) and is_plain(value) and set(map(type, flags)) <= {bool}):
            raise CellFailure(f"its hello has no valid {name!r}", SEE_PROTOCOL)
    if unknown := sorted(setup.params.keys() - header["params"].keys()):
        raise CellFailure(
            f"it has no parameter {unknown[0]!r}",
            f"Choose from: {', '.join(header['params']) or 'none':.300}",
        )
    lookback = header.get("lookback")
    if lookback is not None and not (type(lookback) is int and 0 < lookback < 1 << 31):
        raise CellFailure(f"its look-back is {lookback!r:.40}", "Make it a positive whole number")
    return {name: header[name] for name in _HELLO_FIELDS} | {"lookback": lookback}


@dataclass(frozen=True)
class Question:
    """What one request asked for: these `rows` of the named series.

    Each `channels` of them make up a window, and the windows have consecutive keys.
    """

    first_window: int
    names: list[str]
    rows: NDArray[np.int64]
    origin: int
    horizon: int
    levels: tuple[float, ...]
    channels: int = 1

    @property
    def max_reply_bytes(self) -> int:
        """Twice the numbers, and room for a record batch of its own for each window."""
        numbers = (self.horizon + 1) * (len(self.levels) + 1)
        return (1 << 16) + len(self.rows) * (16 * numbers + 2048)

    def fault(self, series: int, cause: str, fix: str) -> CellFailure:
        return CellFailure(f"series {self.names[series]}, origin {self.origin}: {cause}", fix)


def add_checked_answers(answers: Answers, payload: bytes, question: Question) -> None:
    """Put each forecast in the row of its series, however the entry ordered them."""
    try:
        table = read_table(payload, SCHEMA)
        column = {name: columns.whole(table[name]) for name in SCHEMA.names}
        keys, channels = columns.to_numpy(column["window"]), columns.to_numpy(column["channel"])
    except (pa.ArrowException, ValueError, OSError) as error:
        raise CellFailure(
            f"its answer is not an Arrow stream in the forecast schema ({error!s:.400})",
            SEE_PROTOCOL,
        ) from None
    series = _series(keys, channels, question)
    answers.status[series] = _statuses(column["status"], series, question)
    kept = np.flatnonzero(answers.status[series] != _FAILED)
    if not len(kept):
        return
    if len(kept) < len(series):
        series, indices = series[kept], columns.numbers(kept, pa.int64())
        column = {name: values.take(indices) for name, values in column.items()}

    def numbers(name: str, *axes: tuple[str, int]) -> NDArray[np.float64]:
        return _finite_numbers(column[name], name, axes, series, question)

    steps, levels = ("steps", question.horizon), ("quantile levels", len(question.levels))
    answers.point[series] = numbers("point", steps)
    if not question.levels:
        return
    answers.quantiles[series] = numbers("quantiles", levels, steps)
    if (np.abs(numbers("quantile_levels", levels) - question.levels) > 1e-6).any():
        raise CellFailure("its quantile levels are not the task's", f"Answer at {question.levels}")


def _finite_numbers(
    column: pa.Array,
    name: str,
    axes: tuple[tuple[str, int], ...],
    series: NDArray[np.int64],
    question: Question,
) -> NDArray[np.float64]:
    """A column of nested lists as an array. `axes` say what each level holds, and how many."""
    for what, length in axes:
        column, lengths = columns.unnest(column)
        if (wrong := np.flatnonzero(lengths != length)).size:
            raise question.fault(
                series[wrong[0] * len(series) // len(lengths)],
                f"its {name!r} has the wrong length: {lengths[wrong[0]]} {what}, not {length}",
                f"Return exactly {length} {what}",
            )
    values = columns.to_numpy(column).reshape(len(series), *(length for _, length in axes))
    if not (finite := np.isfinite(values)).all():
        raise question.fault(
            series[np.argwhere(~finite)[0, 0]],
            f"its {name!r} holds NaN or infinity",
            'Return finite numbers, or give the window the status "failed"',
        )
    return values


def _series(keys: NDArray[Any], channels: NDArray[Any], question: Question) -> NDArray[np.int64]:
    """The series that each row of the answer belongs to."""
    fix = "Answer each window of the request once, under its own key"
    windows, rows = keys - question.first_window, question.rows
    known = (windows >= 0) & (windows < len(rows) // question.channels)
    if (unknown := np.flatnonzero(~known | (channels < 0) | (channels >= question.channels))).size:
        raise CellFailure(
            f"origin {question.origin}: it answered an unknown window "
            f"(key {keys[unknown[0]]}, channel {channels[unknown[0]]})",
            fix,
        )
    places = windows * question.channels + channels
    counts = np.bincount(places, minlength=len(rows))
    if counts.max() > 1:
        raise question.fault(rows[counts.argmax()], "the window is repeated in its answer", fix)
    if counts.min() < 1:
        raise question.fault(rows[counts.argmin()], "the window is missing from its answer", fix)
    return rows[places]


def _statuses(column: pa.Array, series: NDArray[np.int64], question: Question) -> list[int]:
    words = column.to_pylist()
    for word in set(words) - set(STATUSES):
        cause, fix = f"its status is {word!r:.40}", f"Use one of: {', '.join(STATUSES)}"
        raise question.fault(series[words.index(word)], cause, fix)
    return [STATUSES.index(word) for word in words]
