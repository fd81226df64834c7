"""Holidays and working hours."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness import paths
from harness.errors import HarnessError

Times = NDArray[np.datetime64]
_FIRST_HOUR, _LAST_HOUR = 8, 18


@dataclass(frozen=True)
class Calendar:
    """Weekdays count from Monday, 0."""

    holidays: tuple[date, ...] = ()
    weekend: tuple[int, ...] = (5, 6)

    def is_holiday(self, local_times: Times) -> NDArray[np.bool_]:
        return np.isin(local_times.astype("M8[D]"), np.array(self.holidays, "M8[D]"))

    def is_working(self, local_times: Times) -> NDArray[np.bool_]:
        days = local_times.astype("M8[D]")
        hours = (local_times - days).astype("m8[h]").astype(int)
        week = [weekday not in self.weekend for weekday in range(7)]
        working_days = np.is_busday(days, week) & ~self.is_holiday(days)
        return working_days & (hours >= _FIRST_HOUR) & (hours <= _LAST_HOUR)

    def is_working_as_published(self, utc_times: Times) -> NDArray[np.bool_]:
        """NetTS took the hours in UTC and its calendar a day early."""
        return self.is_working(utc_times + np.timedelta64(1, "D"))


def find_calendar(name: str | None, times: Times) -> Calendar:
    """`name` is a country such as CZ, a region such as US-CA, or a file with a date a line."""
    if name is None:
        return Calendar()
    if (path := paths.expanded(name)).is_file():
        return Calendar(_dates_in(path))
    import holidays

    first, last = (time.astype("M8[Y]").item().year for time in times[[0, -1]])
    country, _, region = name.upper().partition("-")
    try:
        days = holidays.country_holidays(country, region or None, range(first, last + 2))
    except (NotImplementedError, TypeError):
        raise HarnessError(
            f"--holidays {name}: give a country such as CZ, a region such as US-CA, or a file with "
            "a date on each line."
        ) from None
    return Calendar(tuple(sorted(days)), tuple(sorted(days.weekend)))


def _dates_in(path: Path) -> tuple[date, ...]:
    try:
        return tuple(map(date.fromisoformat, path.read_text("utf-8-sig").split()))
    except ValueError as error:
        raise HarnessError(f"{path}: {error}. Give a date a line, as 2024-12-25.") from None
