"""Series that start and end at different times."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from harness import HarnessError
from harness.data.tables import limits, placing, sheet, sources
from own_data.samples import long, task, wide, write


def apart(series, longest, every):
    """Each series starts `every` hours after the one before."""
    lengths = np.random.default_rng(0).integers(longest // 2, longest, series)
    hours = np.concatenate([every * n + np.arange(length) for n, length in enumerate(lengths)])
    times = pd.Timestamp("2024-03-01") + pd.to_timedelta(hours, "h")
    links = np.repeat([f"link{n}" for n in range(series)], lengths)
    return pd.DataFrame({"time": times, "link": links, "bytes": hours**2.0, "flows": hours % 7})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"past_covariates": "flows"},
        {"counters": True},
        {"counters": True, "step": "3h"},
        {"step": "3h", "duplicates": "mean", "past_covariates": "flows"},
        {"step": "3h", "duplicates": "last", "series": "link1,link4"},
    ],
)
def test_series_are_the_same_with_and_without_padding(options, monkeypatch):
    table = apart(5, 600, 200).sample(frac=0.95, random_state=0)
    own = task(table, target="bytes", **options).panel
    monkeypatch.setattr(placing, "_MOST_PADDING", np.inf)
    padded = task(table, target="bytes", **options).panel
    assert own.values.size < padded.values.size * 0.6
    assert own.series_digests == padded.series_digests


def test_a_series_whose_rows_are_all_empty_is_too_short():
    table = apart(4, 600, 700)
    table.loc[table["link"].isin(["link0", "link3"]), "bytes"] = np.nan
    with pytest.raises(HarnessError, match=r"'link0' is too short.* 1 more"):
        task(table, id_column="link", target="bytes")
    panel = task(table, id_column="link", target="bytes", partial=True).panel
    assert panel.series(1).tolist() == table.loc[table["link"] == "link2", "bytes"].tolist()


def test_each_file_of_a_folder_keeps_its_own_steps():
    frames = {"early": wide(200, "2020-01-01", names=["a"]), "late": wide(300, names=["a"])}
    for name, frame in frames.items():
        write(frame.to_csv(), f"links/{name}.csv")
    panel = task("links", files="series", gaps="missing").panel
    for row, frame in enumerate(frames.values()):
        assert panel.series(row).tolist() == frame["a"].tolist()
        assert (panel.series_times(row) == frame.index).all()


def test_memory_and_the_limit_follow_the_values(monkeypatch):
    table = apart(400, 1000, 300)
    table.to_parquet("links.parquet", index=False)
    monkeypatch.setattr(sources, "PIECE_ROWS", 1 << 14)
    monkeypatch.setattr(limits, "MAX_VALUES", len(table))
    tracemalloc.start()
    panel = task("links.parquet", target="bytes").panel
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert panel.values.size == len(table)
    assert peak < 8 * len(panel.names) * len(panel.times) / 5
    with pytest.raises(HarnessError, match=r"values \(in 400 series.* past the limit"):
        task("links.parquet", target="bytes", gaps="zero")


def test_a_table_reads_the_same_in_many_pieces(monkeypatch):
    frame = wide(start="2024-10-20", zone="Europe/Prague").tz_localize(None)
    options = {"time_zone": "Europe/Prague", "series": ["01", "Prague, core"]}
    whole = task(long(frame), **options)
    monkeypatch.setattr(sheet, "PIECE_ROWS", 170)
    assert task(long(frame), **options).digest == whole.digest
    with pytest.raises(HarnessError, match=r"position 170: .* at position 171"):
        task(long(frame))
