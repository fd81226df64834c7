"""Steps that follow a calendar."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from harness import HarnessError
from harness.data.tables.steps import MONTH, Step
from own_data.samples import assert_reads_as, long, task, wide, write


@pytest.mark.parametrize(
    ("step", "frequency"),
    [
        (Step.parse("7min"), "7min"),
        (Step.parse("workday"), "B"),
        (Step(MONTH // 2, (1, 15)), "SMS"),
        (Step(MONTH // 2, (15, 31)), "SME"),
        (Step.parse("half-month"), "SMS-16"),
        (Step.parse("1mo"), "MS"),
        (Step.parse("1mo"), "ME"),
        (Step.parse("quarter"), "QS-FEB"),
        (Step.parse("quarter"), "QE"),
        (Step.parse("1y"), "YE"),
    ],
)
def test_the_times_that_follow_are_those_of_pandas(step, frequency):
    times = pd.date_range("1965-01-01 09:30", periods=60, freq=frequency).to_numpy()
    for known in range(1, 30):
        assert_array_equal(step.following(times[known - 1], 60 - known), times[known:])
    assert step.following(times[0], 0).dtype == np.dtype("M8[us]")


@pytest.mark.parametrize(
    ("frequency", "step", "name", "season"),
    [
        ("B", "workday", "workday", 5),
        ("SME", "half-month", "half-month", 24),
        ("SMS", "half-month", "half-month", 24),
        ("SMS-16", "half-month", "half-month", 24),
        ("QS", "quarter", "3mo", 4),
        ("QE", "quarter", "3mo", 4),
        ("QS-FEB", "3mo", "3mo", 4),
        ("QE-JAN", "quarter", "3mo", 4),
    ],
)
@pytest.mark.parametrize("zone", [None, "Europe/Prague"])
def test_each_step_of_a_calendar_keeps_its_date(frequency, step, name, season, zone):
    frame = wide(100, "2000-02-10", frequency, zone=zone)
    frame.iloc[[7, 8, 40]] = np.nan
    for data in (long(frame), write(frame.dropna().to_csv())):
        assert_reads_as(data, frame, time_zone=zone)
        assert_reads_as(data, frame, time_zone=zone, step=step)
    definition = task(frame).definition
    assert (definition.config.split("_")[0], definition.season) == (name, season)


def test_working_days_keep_their_time_of_day():
    frame = wide(100, "2024-01-01 17:30", "B")
    assert_reads_as(frame, frame)


def test_weekends_are_steps_if_the_options_or_a_row_say_so():
    frame = wide(100, "2024-01-01", "B")
    assert_reads_as(frame, frame.asfreq("D"), step="1d")
    assert_reads_as(frame, frame.asfreq("D").fillna(0), gaps="zero")
    frame.loc[pd.Timestamp("2024-01-13")] = 1.0
    assert_reads_as(frame, frame.sort_index().asfreq("D"))
    with pytest.raises(HarnessError, match=r"position 100: 2024-01-13 .* weekend.*--step 1d"):
        task(frame, step="workday")


def test_fortnights_are_no_half_months():
    frame = wide(100, "2020-01-01", "14D")
    assert_reads_as(frame, frame)


def test_a_calendar_gathers_rows():
    hours = wide(24 * 7 * 8, "2024-01-01").round()
    hours = hours[hours.index.day_of_week < 5]
    assert_reads_as(hours, hours.resample("B").sum(), step="workday", duplicates="sum")
    days = wide(1461, "2020-01-01", "D").round()
    halves = days.groupby(days.index.map(pd.offsets.SemiMonthBegin(day_of_month=16).rollback))
    assert_reads_as(days, halves.sum(), step="half-month", duplicates="sum")
