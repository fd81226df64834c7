"""Dates and times as they are spelt in text."""

import re
import warnings
from datetime import UTC, datetime, tzinfo
from typing import Any, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from harness.data.tables.cells import DASH, DATE, SHORT_DATE
from harness.data.tables.names import quoted
from harness.data.tables.numbers import loose_floats
from harness.data.tables.sheet import Coded, Sheet
from harness.data.tables.steps import SECOND, Micros
from harness.errors import HarnessError
from harness.options import DateOrder

_OFFSET = (
    r"(?i)^(?P<wall>.*[:t]\d+(?:[.,]\d+)?(?: ?[ap]m)?) ?"
    r"(?:z|utc|gmt|(?:utc|gmt)?(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)$"
)
_AS_ISO: dict[DateOrder, str] = {"dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2", "ymd": r"\1-\2-\3"}
NO_TIME = np.iinfo(np.int64).min
_RANGE_OR_OFFSET = r"(?P<h>\d\d?):(?P<m>\d\d)(?::\d\d)?-(?P<end_h>\d\d):(?P<end_m>\d\d)$"
_FURTHEST_WEST_MINUTES = 12 * 60


def settle_date_order(columns: list[tuple[Sheet, Coded]]) -> DateOrder | None:
    """The one order in which all dates like 01/02/2024 exist, across all files."""
    short = [
        (
            sheet,
            coded,
            coded.distinct.filter(pc.match_substring_regex(coded.distinct, f"^{SHORT_DATE}")),
        )
        for sheet, coded in columns
        if coded.distinct.type == pa.string()
    ]
    short = [item for item in short if len(item[2])]
    if not short:
        return None
    texts = pa.concat_arrays([texts for _, _, texts in short])
    days = pc.unique(pc.replace_substring_regex(texts, f"(?s)^{SHORT_DATE}.*", r"\1/\2/\3"))
    readings = {order: _wall_times(days, order, strict=True) for order in get_args(DateOrder)}
    valid = {order: int((times != NO_TIME).sum()) for order, times in readings.items()}
    best, *rivals = (order for order, count in valid.items() if count == max(valid.values()))
    if valid[best] and any((readings[order] != readings[best]).any() for order in rivals):
        sheet, coded, texts = short[0]
        choices = " or ".join(f"--date-order {order}" for order in (best, *rivals))
        raise sheet.fault(
            coded.codes.first_row(coded.distinct.index(texts[0]).as_py()),
            f"the date {quoted(texts[0].as_py())} reads in more than one order of day, month and "
            f"year, and so do all the others. Give {choices}.",
        )
    return best


def as_micros(times: Any) -> Micros:
    """Missing times are NO_TIME."""
    if isinstance(times, pa.Array):
        return times.cast(pa.int64()).fill_null(NO_TIME).to_numpy()
    return np.array(times, "datetime64[us]").astype(np.int64)


def by_format(
    text: pa.Array, pattern: str, zone: tzinfo | None = None
) -> tuple[Micros, Micros | None]:
    offsets = None
    if "%Z" in pattern and (local := _without_own_zone(text, zone)) is not text:
        text, pattern = local, re.sub(" ?%Z", "", pattern)
    elif "%Z" in pattern:  # the parser gives these in UTC
        offsets = np.zeros(len(text), np.int64)
    if "%z" in pattern:
        (text, offsets), pattern = _split_offsets(text), pattern.replace("%z", "").strip()
    try:
        times = pd.to_datetime(text.to_pandas(), format=pattern, errors="coerce", utc=True)
    except ValueError as error:
        raise HarnessError(f"--time-format {pattern}: {error}.") from None
    return as_micros(times.dt.tz_localize(None)), offsets


def from_text(
    text: pa.Array, order: DateOrder | None, zone: tzinfo | None
) -> tuple[Micros, Micros | None]:
    # The parser completes a bare hour or month with today's date, so it only gets whole dates.
    text = pc.if_else(pc.match_substring_regex(text, f"^(?:{DATE})$"), text, None)
    text, offsets = _split_offsets(_range_starts(_without_own_zone(text, zone)))
    return _wall_times(text, order), offsets


def _split_offsets(text: pa.Array) -> tuple[pa.Array, Micros | None]:
    parts = pc.extract_regex(text, _OFFSET)
    if parts.null_count == len(parts):
        return text, None
    wall, sign, hours, minutes = parts.flatten()
    size = np.nan_to_num(loose_floats(hours)) * 60 + np.nan_to_num(loose_floats(minutes))
    west = pc.equal(sign, "-").fill_null(False).to_numpy(zero_copy_only=False)
    offsets = np.where(west, -size, size).astype(np.int64) * 60 * SECOND
    has_offset = parts.is_valid().to_numpy(zero_copy_only=False)
    return pc.coalesce(wall, text), np.where(has_offset, offsets, NO_TIME)


def _wall_times(text: pa.Array, order: DateOrder | None, strict: bool = False) -> Micros:
    """Dates are put in ISO order first: left to itself, the parser swaps a day and a month."""
    if order:
        text = pc.replace_substring_regex(text, f"^{SHORT_DATE}", f"<{_AS_ISO[order]}")
        for short_year, full in ((r"^<([0-6]\d)-", r"20\1-"), (r"^<(\d\d)-", r"19\1-"), ("^<", "")):
            text = pc.replace_substring_regex(text, short_year, full)
    strings = pc.replace_substring_regex(text, r"(:\d\d),(\d)", r"\1.\2").to_pandas()
    times = as_micros(pd.to_datetime(strings, format="ISO8601", errors="coerce"))
    if not strict and (rest := (times == NO_TIME) & strings.notna().to_numpy()).any():
        times[rest] = _spelt_out(strings[rest])
    return times


def _spelt_out(strings: "pd.Series[str]") -> Micros:
    """Month names and the 12-hour clock. Zone names are refused, since CST means three zones."""
    day = pd.to_datetime(
        strings.str.extract(r"^(\d{4}\D\d+\D\d+)")[0], format="ISO8601", errors="coerce"
    )
    impossible = strings.str.match(r"\d{4}\D\d") & day.isna()
    named_zone = strings.str.contains(r"(?i):\d\d(?:\.\d+)? ?(?:[ap]m ?)?[a-z]{3,5}$")
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(
            strings.mask(impossible | named_zone), format="mixed", errors="coerce", utc=True
        )
    return as_micros(times.dt.tz_localize(None))


def _range_starts(text: pa.Array) -> pa.Array:
    """`08:00-09:00` is a range if its end moves with its start, or is too late for an offset."""
    found = pc.extract_regex(text, _RANGE_OR_OFFSET).drop_null()
    hours, minutes, end_hours, end_minutes = map(loose_floats, found.flatten())
    ends = end_hours * 60 + end_minutes
    if len(found) and (
        ends.max() > _FURTHEST_WEST_MINUTES
        or np.ptp(ends) > 0 == np.ptp(ends - hours * 60 - minutes)
    ):
        text = pc.replace_substring_regex(text, r"-\d\d:\d\d$", "")
    # No offset has a space after its sign, seconds, a date or a 12-hour clock.
    end = rf" ?{DASH}(?: .*|\d+:\d\d(?::.*| ?[ap]m)|\d+[./-].*)|{DASH}\d:\d\d|\x{{2013}}.*"
    return pc.replace_substring_regex(text, rf"(?i)(:\d\d(?: ?[ap]m)?)(?:{end})$", r"\1")


def _without_own_zone(text: pa.Array, zone: tzinfo | None) -> pa.Array:
    """Without the short names that a zone has in winter and summer, if they are not UTC's."""
    names = {
        datetime(2024, month, 1, tzinfo=UTC).astimezone(zone or UTC).tzname() for month in (1, 7)
    }
    own = [name for name in names if name and name.isalpha()]
    if not any(pc.match_substring(text, n).true_count for n in set(own) - {"UTC", "GMT"}):
        return text
    return pc.replace_substring_regex(text, rf" (?:{'|'.join(own)})\b", "")
