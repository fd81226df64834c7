"""The time between one value and the next."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.errors import HarnessError

SECOND = 1_000_000
MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
MONTH = 2_629_746
YEAR = 12 * MONTH
# The share of a step by which a time may miss it.
JITTER = 0.25
_UNITS = {"y": YEAR, "mo": MONTH, "w": WEEK, "d": DAY, "h": HOUR, "min": MINUTE, "s": 1}
_ROUND = (DAY, HOUR, 5 * MINUTE, MINUTE, 5, 1)

Micros = NDArray[np.int64]


@dataclass(frozen=True)
class Step:
    """A length of time, or a calendar. Months and half months count as their mean length.

    `days` are the days of the month on which steps fall, where 31 is the last of any month.
    """

    seconds: int
    days: tuple[int, ...] = ()
    workdays: bool = False

    @classmethod
    def parse(cls, text: str) -> "Step":
        if text.lower() in _CALENDARS:
            return _CALENDARS[text.lower()]
        match = re.fullmatch(rf"([1-9]\d{{0,4}})? ?({'|'.join(_UNITS)})", text.lower())
        if not match:
            raise HarnessError(
                f"--step {text}: give one such as 30s, 5min, 1h, 1d, 1w, 1mo or 1y, or one of "
                f"{', '.join(_CALENDARS)}."
            )
        return cls(int(match[1] or 1) * _UNITS[match[2]])

    def __str__(self) -> str:
        if self.workdays or len(self.days) == 2:
            return "workday" if self.workdays else "half-month"
        unit = next(unit for unit, size in _UNITS.items() if self.seconds % size == 0)
        return f"{self.seconds // _UNITS[unit]}{unit}"

    @property
    def months(self) -> int:
        """The months after which its dates repeat, or 0 if it does not follow the months."""
        if len(self.days) == 2:
            return 1
        return 0 if self.seconds % MONTH else self.seconds // MONTH

    @property
    def season(self) -> int:
        """The steps in the cycle that usually shapes such data, or 1."""
        if self.seconds > DAY:
            return max(1, round(YEAR / self.seconds))
        if self.seconds == DAY:
            return 5 if self.workdays else 7
        cycle = DAY if self.seconds >= MINUTE else HOUR if self.seconds >= 5 else MINUTE
        return round(cycle / self.seconds)

    def following(self, time: np.datetime64, count: int) -> NDArray[np.datetime64]:
        """The `count` times after this one, in microseconds. A calendar reads it as local time.

        Months with no `days` keep the day of `time`, or the month's end if it is on that.
        """
        time, date, month = time.astype("M8[us]"), time.astype("M8[D]"), time.astype("M8[M]")
        ahead = np.arange(1, count + 1)
        if self.workdays:
            return np.busday_offset(date, ahead, roll="backward") + (time - date)
        if not self.months:
            return time + ahead * np.timedelta64(self.seconds, "s")
        own_day = 31 if date + 1 == month + 1 else int(day_of_month(date))
        months = month + self.months * np.arange(count + 1)[:, None]
        dates = months.astype("M8[D]") + np.array(self.days or (own_day,)) - 1
        dates = np.minimum(dates, (months + 1).astype("M8[D]") - 1)
        return dates[dates > date][:count] + (time - date)


WORKDAY, HALF_MONTH, QUARTER = Step(DAY, workdays=True), Step(MONTH // 2, (1, 16)), Step(3 * MONTH)
_CALENDARS = {"workday": WORKDAY, "half-month": HALF_MONTH, "quarter": QUARTER}


def dates_of(times: Micros) -> NDArray[np.datetime64]:
    return times.astype("M8[us]").astype("M8[D]")


def micros_of(times: NDArray[np.datetime64]) -> Micros:
    return times.astype("M8[us]").astype(np.int64)


def day_of_month(dates: np.datetime64 | NDArray[np.datetime64]) -> NDArray[np.int64]:
    return np.asarray(dates - dates.astype("M8[M]"), np.int64) + 1


def roundest(micros: float, slack: float) -> int:
    """The roundest time within `slack` of this one."""
    nearest = (round(micros / (unit * SECOND)) * unit * SECOND for unit in _ROUND)
    return next((time for time in nearest if abs(time - micros) <= slack), round(micros))


def intervals_within(series: NDArray[np.integer], times: Micros) -> Micros:
    """(2, n): the times between one row of a series and its next, and the time of that next."""
    order = np.lexsort((times, series))
    times = times[order]
    intervals = np.diff(times)
    kept = (np.diff(series[order]) == 0) & (intervals > 0)
    return np.array([intervals[kept], times[1:][kept]])


def usual_intervals(intervals: Micros) -> Micros:
    """The shortest usual ones: longer ones are gaps."""
    short = np.quantile(intervals, 0.1, method="lower")
    return intervals[(intervals > short / 1.5) & (intervals < short * 1.5)]


def are_whole_steps(intervals: Micros, length: float) -> NDArray[np.bool_]:
    steps = intervals / length
    return np.abs(steps - np.maximum(steps.round(), 1)) < JITTER


def guess_step(label: str, intervals: Micros) -> Step:
    if not len(intervals):
        raise HarnessError(
            f"{label}: no series has two different times. Check --time-column and --id-column."
        )
    usual = usual_intervals(intervals)
    mean, spread = float(usual.mean()), float(np.ptp(usual))
    months = round(mean / SECOND / MONTH)
    if months and spread >= (DAY - HOUR) * SECOND and abs(mean / SECOND - months * MONTH) < DAY:
        return Step(months * MONTH)
    micros = roundest(mean, min(spread, mean / 50))
    if micros < SECOND or micros % SECOND:
        raise HarnessError(
            f"{label}: its rows are about {mean / SECOND:.3g} s apart, and a step is whole "
            "seconds. Gather them into steps, such as with --step 1min --duplicates mean."
        )
    return Step(micros // SECOND)
