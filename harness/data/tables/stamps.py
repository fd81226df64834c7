"""Time columns as instants. Each distinct stamp is parsed once."""

from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from harness.data.tables.codes import Codes
from harness.data.tables.dates import NO_TIME, as_micros, by_format, from_text
from harness.data.tables.names import quoted
from harness.data.tables.numbers import loose_floats
from harness.data.tables.reading import Reading
from harness.data.tables.sheet import Coded, Sheet
from harness.data.tables.steps import DAY, SECOND, Micros, Step
from harness.options import DateOrder

COUNTED = "steps"
EPOCH_UNITS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_PLAUSIBLE_SECONDS = 1e8, 1e10
SPREADSHEET_1970 = 25_569
_COMPACT = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_YEARS = np.array(["1800", "2200"], "datetime64[us]").astype(np.int64)


@dataclass(frozen=True)
class Stamps:
    """A sheet's distinct times, in UTC and on the local wall clock, and the one of each row.

    `fixed` says that they are true instants. If not, they name no zone, and UTC is assumed.
    """

    utc: Micros
    wall: Micros
    codes: Codes
    fixed: bool
    form: str
    zone: tzinfo | str | None = None

    def with_codes(self, codes: Codes) -> "Stamps":
        """For other rows, without the times that none of them has."""
        used = np.zeros(len(self.utc), bool)
        for rows in codes.pieces:
            used[codes[rows]] = True
        codes = codes.mapped(np.cumsum(used) - 1)
        return replace(self, utc=self.utc[used], wall=self.wall[used], codes=codes)


def shown(micros: Any) -> str:
    return str(np.datetime64(int(micros), "us").astype("datetime64[s]")).replace("T", " ")


def wall_clock(utc: Micros, zone: tzinfo | str) -> Micros:
    """By pandas, because Arrow finds its zones only where the system has them installed."""
    times = pd.DatetimeIndex(utc.astype("datetime64[us]"), tz="UTC").tz_convert(zone)
    return times.tz_localize(None).to_numpy().astype(np.int64)


def instants(
    wall: Micros,
    zone: tzinfo | str,
    summer: bool = True,
    skipped: Literal["shift_forward", "NaT"] = "shift_forward",
) -> Micros:
    """Local times in UTC. `summer` chooses between the two passes of a repeated hour."""
    times = pd.DatetimeIndex(wall.astype("datetime64[us]"))
    times = times.tz_localize(zone, ambiguous=np.full(len(wall), summer), nonexistent=skipped)
    return as_micros(times.tz_convert(None))


def read_stamps(
    sheet: Sheet, coded: Coded, reading: Reading, order: DateOrder | None, zone: tzinfo | None
) -> Stamps:
    values, offsets = coded.distinct, None
    stored_zone = getattr(values.type, "tz", None)
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        values = values.cast(pa.timestamp("us"), safe=False)
        wall, form = as_micros(values), "timestamps"
        if stored_zone:
            utc = wall.clip(*_YEARS)
            offsets = wall_clock(utc, stored_zone) - utc
            wall = np.where(wall == utc, utc + offsets, wall)
    elif "%" in (reading.time_format or ""):
        wall, offsets = by_format(values.cast(pa.string()), reading.time_format or "", zone)
        form = f"the format {reading.time_format}"
    elif reading.time_format or _is_numeric(values):
        wall, form = _from_numbers(sheet, values, reading)
        offsets = np.zeros_like(wall) if form.startswith("epoch") else None
    else:
        values = values.cast(pa.string())
        wall, offsets = from_text(values, order, zone)
        form = f"dates in the order {order or 'ymd'}"

    def refuse(wrong: NDArray[np.bool_], cause: str) -> None:
        if wrong.any():
            code = int(wrong.argmax())  # codes are numbered in the order of the rows
            text = values[code].cast(pa.string()).as_py() or ""
            raise sheet.fault(coded.codes.first_row(code), f"{quoted(text)} {cause}")

    unread = (wall < _YEARS[0]) | (wall >= _YEARS[1])
    if unread.all():
        refuse(
            unread,
            f"has an unknown format: no time in its column reads as {form}. Give the "
            "--time-format, such as '%b %d, %Y %H:%M:%S', the --time-zone if the times name one, "
            "or another --time-column.",
        )
    refuse(
        unread,
        f"is not a time from 1800 to 2199, read as {form}. Correct or remove the row, or give the "
        "--time-column, --date-order or --time-format.",
    )
    if offsets is None:
        return Stamps(wall, wall, coded.codes, False, form)
    refuse(offsets == NO_TIME, "has no offset from UTC, as other times have. Add it.")
    return Stamps(wall - offsets, wall, coded.codes, True, form, stored_zone)


def _is_numeric(values: pa.Array) -> bool:
    return bool(np.isfinite(loose_floats(values[:100])).mean() > 0.5)


def _from_numbers(sheet: Sheet, values: pa.Array, reading: Reading) -> tuple[Micros, str]:
    numbers, unit = loose_floats(values), reading.time_format
    if unit is None:
        typical = float(np.nanmedian(numbers))
        if compact := _COMPACT.get(len(f"{typical:.0f}")):
            wall, _ = by_format(values.cast(pa.string()), compact)
            if ((wall >= _YEARS[0]) & (wall < _YEARS[1])).mean() > 0.99:
                return wall, f"the format {compact}"
        least, most = _PLAUSIBLE_SECONDS
        unit = next((u for u, size in EPOCH_UNITS.items() if least < typical / size < most), None)
    if unit in EPOCH_UNITS:
        seconds, form = numbers / EPOCH_UNITS[unit], f"epoch {unit}"
    elif unit == "excel":
        seconds, form = np.round((numbers - SPREADSHEET_1970) * DAY), "spreadsheet days"
    elif unit == COUNTED and reading.step:
        seconds, form = numbers * Step.parse(reading.step).seconds, COUNTED
    else:
        raise sheet.fault(
            0,
            f"the time {quoted(values[0].as_py())} needs a --time-format: excel for spreadsheet "
            f"days, {', '.join(EPOCH_UNITS)} since 1970, {COUNTED} with a --step for a count, or "
            "a pattern such as %d.%m.%Y.",
        )
    valid = np.abs(seconds) < _PLAUSIBLE_SECONDS[1]
    micros = np.round(np.where(valid, seconds, 0) * SECOND).astype(np.int64)
    return np.where(valid, micros, NO_TIME), form
