"""Steps, clock changes, repeats and gaps."""

import numpy as np
import pandas as pd
import pytest

from harness import HarnessError
from own_data.samples import assert_reads_as, long, task, wide, write

PRAGUE = "Europe/Prague"


@pytest.mark.parametrize("start", ["2024-03-29", "2024-10-25"])
@pytest.mark.parametrize("step", ["h", "10min"])
def test_no_hour_is_lost_or_doubled_at_a_clock_change(start, step):
    frame = wide(600, start, step, zone=PRAGUE)
    naive = frame.tz_localize(None)
    assert_reads_as(write(frame.to_csv()), frame)
    for data in (naive, naive[::-1], naive.sort_index(kind="stable"), long(naive)):
        assert_reads_as(data, frame, time_zone=PRAGUE)
    utc = frame.tz_convert(None)
    assert_reads_as(utc, frame, time_zone=PRAGUE, utc_stamps=True)


@pytest.mark.parametrize("step", ["h", "30min"])
def test_jitter_does_not_confuse_the_repeated_hour(step):
    frame = wide(200, "2024-10-25", step, [str(number) for number in range(40)], PRAGUE)
    table = long(frame)
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(-3, 4, len(table)), "s")
    table["time"] = (table["time"] + jitter).dt.tz_localize(None)
    assert_reads_as(table, frame, time_zone=PRAGUE)


def test_a_clock_change_that_cannot_be_followed():
    autumn = wide(start="2024-10-25", zone=PRAGUE).tz_localize(None)
    with pytest.raises(HarnessError, match=r"line 52: .*10-27 02:00.*line 53.*--time-zone"):
        task(write(autumn.to_csv()))
    with pytest.raises(HarnessError, match="put the rows in time order"):
        task(autumn.sample(frac=1, random_state=0), time_zone=PRAGUE)
    with pytest.raises(HarnessError, match=r"skipped 2024-03-31 02:00.*--utc-stamps"):
        task(wide(start="2024-03-29"), time_zone=PRAGUE)


@pytest.mark.parametrize(
    ("step", "config", "season"),
    [
        ("45s", "45s", 80),
        ("7min", "7min", 206),
        ("D", "1d", 7),
        ("W-MON", "1w", 52),
        ("MS", "1mo", 12),
        ("QS", "3mo", 4),
    ],
)
def test_steps_of_any_length(step, config, season):
    frame = wide(800 if season > 12 else 100, "2001-01-01", step, zone=PRAGUE)
    for data in (frame, write(frame.to_csv())):
        assert_reads_as(data, frame)
    assert_reads_as(frame.tz_localize(None), frame, time_zone=PRAGUE)
    definition = task(frame).definition
    assert (definition.config.split("_")[0], definition.season) == (config, season)


def test_hours_that_keep_to_the_wall_clock():
    frame = wide(start="2024-03-20 01:00", step="3h").tz_localize(PRAGUE)
    assert_reads_as(frame, frame)


def test_a_longer_step_gathers_rows():
    frame = wide(24 * 40, "2024-03-10", zone=PRAGUE).round()
    assert_reads_as(frame, frame.resample("D").sum()[:-1], step="1d", duplicates="sum")


@pytest.mark.parametrize(
    ("row", "rows", "step", "period"),
    [("5min", 1200, "1h", "h"), ("D", 1461, "1mo", "MS"), ("MS", 240, "quarter", "QS")],
)
@pytest.mark.parametrize("rule", ["sum", "mean", "max", "first", "last"])
@pytest.mark.parametrize("gaps", [None, "zero"])
def test_a_first_or_last_step_that_lacks_rows_is_missing(
    row, rows, step, period, rule, gaps, capsys
):
    frame = wide(rows, "2020-01-01", row).round()
    steps, options = frame.resample(period).agg(rule), {"step": step, "duplicates": rule}
    assert_reads_as(frame, steps, gaps=gaps, **options)
    assert "lack some of" not in capsys.readouterr().err
    assert_reads_as(frame[1:-1], steps[1:-1], gaps=gaps, **options)
    assert "6 of a first or last step lack some of their rows" in capsys.readouterr().err
    frame.iloc[:1, 0] = frame.iloc[-1:, 1] = np.nan
    steps = frame.resample(period).agg(rule)
    if not gaps:
        steps.iloc[0, 0] = steps.iloc[-1, 1] = np.nan
    assert_reads_as(long(frame), steps, gaps=gaps, **options)


def test_a_quarter_that_lacks_a_short_month_is_missing():
    frame = wide(240, "2000-01-01", "MS").round()
    totals = frame.resample("QS").sum()
    assert_reads_as(frame[4:], totals[2:], step="quarter", duplicates="sum")
    month_ends = frame.set_axis(frame.index + pd.offsets.MonthEnd())
    assert_reads_as(month_ends[:-7], totals[:-3], step="quarter", duplicates="sum")


def test_a_day_of_office_hours_is_whole_if_it_has_the_usual_hours():
    frame = wide(24 * 60).round().between_time("08:00", "16:00")
    totals = frame.resample("D").sum()
    assert_reads_as(frame, totals, step="1d", duplicates="sum")
    assert_reads_as(frame[4:-1], totals[1:-1], step="1d", duplicates="sum")


@pytest.mark.parametrize("rule", ["first", "last"])
def test_first_and_last_go_by_time(rule):
    frame = wide(1200, step="5min")
    shuffled = frame.sample(frac=1, random_state=0)
    assert_reads_as(shuffled, frame.resample("h").agg(rule), step="1h", duplicates=rule)


def test_empty_rows_at_the_ends_count_only_as_no_traffic():
    frame = wide()
    frame.iloc[:5] = frame.iloc[-9:] = np.nan
    assert_reads_as(frame, frame[5:-9])
    assert_reads_as(frame, frame.fillna(0), gaps="zero")
    planned = frame.assign(plan=1.0)
    assert_reads_as(planned, frame[:-9].fillna(0), gaps="zero", future_covariates="plan")


@pytest.mark.parametrize("rule", ["mean", "sum", "max", "first", "last"])
def test_repeats_are_combined_as_asked(rule):
    rows = pd.concat([wide(), wide()[5:7] + 50, wide()[5:6] - 20]).round()
    with pytest.raises(HarnessError, match=r"position 5: .*series '01' has 3 .*--duplicates"):
        task(rows)
    assert_reads_as(rows, rows.groupby("time").agg(rule), duplicates=rule)


def test_equal_repeats_count_once(capsys):
    assert_reads_as(pd.concat([wide(), wide()[5:7]]), wide())
    assert "6 values share a step: equal, counted once" in capsys.readouterr().err


def test_a_gap_is_missing_unless_it_means_no_traffic():
    frame = wide()
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.6)
    frame.iloc[[0, -1], 0] = 1.0
    assert_reads_as(long(frame), frame)
    assert_reads_as(long(frame), frame.fillna(0), gaps="zero")


@pytest.mark.parametrize("zone", ["America/Santiago", "America/Havana"])
def test_a_date_exists_though_its_midnight_was_skipped(zone):
    frame = wide(start="2023-03-01", step="D")
    starts = frame.tz_localize(zone, ambiguous=np.ones(400, bool), nonexistent="shift_forward")
    assert_reads_as(write(frame.to_csv()), starts, time_zone=zone)
