"""No request depends on the rows after its origin, nor on which of them exist."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from harness import HarnessError
from harness.data.tables.dataset import read_dataset
from harness.execution.requests import Requests
from harness.suites import own
from harness.suites.windows import Windows
from netts_protocol.messages import Capabilities
from own_data.samples import long, task, wide, write

PRAGUE = "Europe/Prague"
HORIZON, CONTEXT, FIRST_ORIGIN, STEPS = 4, 12, 52, 72
# The rows' frequency, the --step if there is one, and a start that puts a clock change in the test.
CLOCKS = [
    ("h", None, "2024-03-28 14:00"),
    ("20min", "1h", "2024-03-28 14:00"),
    ("D", None, "2024-02-03"),
    ("6h", "1d", "2024-02-03"),
    ("B", None, "2024-01-10"),
    ("SME", None, "2020-01-15"),
    ("MS", None, "2015-01-01"),
    ("MS", "quarter", "2000-01-01"),
]


def random_file(random):
    """A long table with the step of each row, the steps' times, reading options, and a writer."""
    frequency, step, start = CLOCKS[random.integers(len(CLOCKS))]
    rows_a_step = {None: 1, "1h": 3, "1d": 4, "quarter": 3}[step]
    zone = random.choice([None, None, "stored", "offsets", "named"])
    times = pd.date_range(start, periods=STEPS * rows_a_step, freq=frequency, tz=zone and PRAGUE)
    if step == "1d":  # so that every day has four rows
        times = pd.date_range(start, periods=len(times), freq=frequency).tz_localize(times.tz)
    table = pd.DataFrame({"time": times, "step": np.arange(len(times)) // rows_a_step})
    table = table.merge(pd.DataFrame({"link": list("abc")[: random.integers(1, 4)]}), how="cross")
    size, series = len(table), table["link"].map(ord)
    table["bytes"], table["flows"] = random.integers(1, 1000, (2, size)).astype(float)
    by_time = table["time"].factorize()[0] % 5 / 10
    plans = table["step"] % 3 / 10, table["step"] % 3 + series, by_time, by_time + series
    table["plan"] = plans[random.integers(4)]
    options = {"id_column": "link", "target": "bytes", "step": step, "past_covariates": "flows"}
    options["future_covariates"] = random.choice([None, "plan"], p=[0.35, 0.65])
    options["time_zone"] = PRAGUE if zone == "named" else None
    options["holidays"] = "CZ" if frequency in ("h", "D") and random.random() < 0.5 else None
    if random.random() < 0.2:
        table["bytes"] = table.groupby("link")["bytes"].cumsum() % random.choice([20_000, 10**9])
        options["counters"], options["duplicates"] = True, "last"
    else:
        options["gaps"] = random.choice([None, "zero"])
        options["partial"] = options["gaps"] == "zero"
        options["duplicates"] = step and random.choice(["sum", "mean", "max", "first", "last"])
    if frequency == "B" and options.get("gaps"):
        options["step"] = "workday"
    if frequency in ("h", "20min") and random.random() < 0.3:
        table["time"] += pd.to_timedelta(random.integers(20, 40, size), "s")
    if random.random() < 0.2:
        table = table[(table["link"] != "c") | (table["step"] > random.integers(STEPS))]
    table = table[random.random(len(table)) >= random.choice([0, 0, 0.03, 0.3])]

    def saved(rows):
        rows = rows.drop(columns="step")
        return rows if zone == "stored" else write(rows.to_csv(index=False))

    return table, times[::rows_a_step].to_numpy("M8[us]"), options, saved


def altered(table, origin, random):
    """With other rows, and fewer, from a step on."""
    is_later = table["step"] >= origin
    doomed = (
        np.zeros(len(table), bool),
        random.random(len(table)) < random.choice([0.02, 0.3, 0.8]),
        table["step"] < origin + random.integers(1, 9),
        table["link"] == random.choice(table["link"]),
    )[random.integers(4)]
    table = table.copy()
    if random.random() < 0.7:
        changes = random.choice([0, 7, 2**33, np.nan], (is_later.sum(), 2), p=[0.3, 0.3, 0.3, 0.1])
        table.loc[is_later, ["bytes", "flows"]] = changes
        table.loc[table["step"] >= origin + HORIZON + 1, "plan"] *= random.choice([1, 2])
    return table[~(is_later & doomed)]


def requests_until(data, options, first_time, last_time, monkeypatch):
    """All that a model is sent up to the origin at `last_time`, with the split at `first_time`."""
    held = {}

    def read_with_split_held(source, reading):
        dataset = read_dataset(source, reading)
        times = dataset.panel.times
        held["first"], held["last"] = (
            int(abs(times - t).argmin()) for t in (first_time, last_time)
        )
        reading.windows = max(1, len(times) - held["first"])
        return dataset

    monkeypatch.setattr(own, "read_dataset", read_with_split_held)
    made = task(data, season=2, horizon=1, context=CONTEXT, cut="time", **options)
    first, last = held["first"], held["last"]
    if made.panel.steps < last + HORIZON:
        raise HarnessError("the data ends before the last window")
    windows = Windows(CONTEXT, HORIZON, first - 10, first, last + HORIZON)
    made = replace(made, definition=replace(made.definition, windows=windows))
    sent = [made.definition.for_model]
    for takes_gaps in (True, False):
        takes = Capabilities(
            past_covariates=True, future_covariates=True, missing_values=takes_gaps
        )
        requests, rows = Requests(made, takes), np.arange(len(made.panel.names))
        sent += [requests.fit(), *(requests.forecast(rows, o, 0) for o in windows.origins)]
    return sent


def test_changing_or_deleting_rows_after_an_origin_changes_no_request_up_to_it(monkeypatch):
    outcomes = Counter()
    for seed in range(200):
        random = np.random.default_rng(seed)
        table, step_times, options, saved = random_file(random)
        origin = FIRST_ORIGIN + HORIZON * random.integers(3)
        starts = step_times[[FIRST_ORIGIN, origin]]
        try:
            sent = requests_until(saved(table), options, *starts, monkeypatch)
            again = requests_until(
                saved(altered(table, origin, random)), options, *starts, monkeypatch
            )
        except HarnessError:
            outcomes["refused"] += 1
            continue
        assert sent == again, (seed, options)
        outcomes["with a future covariate" if options["future_covariates"] else "without"] += 1
    assert outcomes["with a future covariate"] > 20
    assert outcomes["without"] > 40


def flows(share=0.5):
    """Three links, with a row only where there was traffic."""
    table = long(wide()).assign(weekend=lambda t: (t["time"].dt.day_of_week > 4).astype(float))
    is_end = table["time"].isin(wide().index[[0, -1]])
    return table, is_end | (np.random.default_rng(0).random(len(table)) < share)


@pytest.mark.parametrize("gaps", [None, "zero"])
def test_a_future_covariate_in_rows_that_may_be_lacking_is_refused_with_advice_that_works(gaps):
    table, exists = flows()
    options = {"target": "mbps", "gaps": gaps}
    message = "'weekend' is not known for the series '01'.*empty target.*--past-covariates"
    with pytest.raises(HarnessError, match=message):
        task(table[exists], future_covariates="weekend", **options)
    assert task(table[exists], past_covariates="weekend", **options).panel.has("past_covariates")
    table["mbps"] = table["mbps"].where(exists)
    panel = task(write(table.to_csv(index=False)), future_covariates="weekend", **options).panel
    assert_array_equal(panel.future_covariates.ravel(), table["weekend"])


def test_a_covariate_that_all_series_share_is_known_from_any_of_them():
    table, exists = flows()
    exists |= table["link"] == "1"
    options = {"target": "mbps", "gaps": "zero", "future_covariates": "weekend"}
    assert_array_equal(
        task(table[exists], **options).panel.future_covariates.ravel(), table["weekend"]
    )
    table.loc[table["link"] == "1", "weekend"] += 1
    with pytest.raises(HarnessError, match="'weekend' is not known"):
        task(table[exists], **options)


def test_a_gap_in_the_history_of_a_covariate_is_harmless_unless_later_rows_decide_on_it():
    table = long(wide()).assign(plan=lambda t: t["link"].str.len()).drop(index=5)
    options = {"target": "mbps", "future_covariates": "plan"}
    assert np.isnan(task(table, **options).panel.future_covariates).sum() == 1
    table.loc[table["time"] < wide().index[-2], "plan"] = 0
    with pytest.raises(HarnessError, match="'01' in the step at 2024-03-01 05:00"):
        task(table, **options)


@pytest.mark.parametrize("rule", ["mean", "max", "first", "last"])
def test_a_covariate_that_varies_within_a_longer_step_needs_all_its_rows(rule):
    frame = wide(24 * 60, names=["a", "heat"]).round().assign(day=lambda t: t.index.day / 10)
    options = {"target": "a", "step": "1d", "duplicates": rule}
    days, gappy = frame.resample("D").agg(rule), frame.drop(frame.index[-30])
    assert_array_equal(
        task(frame, future_covariates="heat", **options).panel.future_covariates[0, 0], days["heat"]
    )
    with pytest.raises(HarnessError, match=r"'heat' is not known.*2024-04-28"):
        task(gappy, future_covariates="heat", **options)
    steady = task(gappy, future_covariates="day", **options).panel.future_covariates
    assert_array_equal(steady[0, 0], days.index.day / 10)


def test_zeros_do_not_announce_a_series_whose_rows_are_yet_to_come():
    frame = wide()
    frame.iloc[:350, 0] = np.nan
    with pytest.raises(HarnessError, match=r"'01' .* no value before the split.*--partial"):
        task(long(frame), gaps="zero")
    assert task(long(frame), gaps="zero", partial=True).panel.names == ["1", "Prague, core"]


def test_an_offset_that_only_later_rows_could_tell_needs_the_time_zone():
    frame = wide(100, "2024-01-01", "D", zone=PRAGUE)
    data = write(frame.drop(frame.index[91]).to_csv())
    with pytest.raises(HarnessError, match=r"offset from UTC at 2024-04-01.*--time-zone"):
        task(data)
    assert_array_equal(task(data, time_zone=PRAGUE).panel.times, frame.index.tz_convert(None))
    weeks = task(write(frame.to_csv()), step="1w", duplicates="max", season=2).panel.times
    assert_array_equal(weeks, frame.index[:98:7].tz_convert(None))


def test_steps_that_only_later_rows_show_must_be_given():
    frame = wide(100, "2024-01-01", "B")
    frame.loc[pd.Timestamp("2024-05-11")] = 1.0
    with pytest.raises(HarnessError, match=r"earlier ones of workday.*--step, such as 1d"):
        task(frame)
    assert task(frame, step="1d").panel.steps == 138


def test_a_later_row_does_not_move_the_earlier_ones():
    frame = wide(start="2024-03-01 00:30")
    frame.loc[pd.Timestamp("2024-03-17 16:05")] = 1.0
    with pytest.raises(HarnessError, match="Move the times onto the starts of their steps"):
        task(frame, step="1h")
    assert task(frame.set_axis(frame.index.floor("h")), step="1h").panel.steps == 401


def test_a_partial_last_step_does_not_announce_that_its_series_has_ended():
    frame = wide(24 * 100).round()
    frame.iloc[-24 * 12 - 5 :, 0] = np.nan
    options = {"step": "1d", "duplicates": "max"}
    with pytest.raises(HarnessError, match=r"'01' ends within the step at 2024-05-27.*--cut ends"):
        task(long(frame), cut="time", **options)
    panel = task(long(frame), cut="ends", **options).panel
    assert_array_equal(panel.cut([0], 13, 100)[0], frame["01"].resample("D").max()[:87])


def test_series_cut_by_their_ends_need_a_covariate_only_up_to_their_own():
    frame = wide()
    frame.iloc[250:, 0] = frame.iloc[:100, 1] = np.nan
    table = long(frame).assign(plan=lambda t: t["link"].str.len())
    options = {"target": "mbps", "future_covariates": "plan", "cut": "ends"}
    assert task(table, **options).panel.by_ends
    with pytest.raises(HarnessError, match="'01' in the step at 2024-03-11 00:00"):
        task(table.drop(index=240), **options)
