"""One flipped bit in a results folder is an error or is mended. It is never a number."""

from pathlib import Path

import numpy as np
import pytest

import harness
from scoring.made_up import write_netts_eval

QUICK = {"runtime": "process", "floors": False}
STORED = ["cells/*/forecasts.parquet", "data/*/series.parquet", "data/*/times.parquet"]
RECORDS = ["cells/*/cell.json", "tasks/*.json"]


def flip(pattern, place=0.4):
    (path,) = Path("results").glob(pattern)
    content = bytearray(path.read_bytes())
    at = int(place * len(content))
    if path.suffix == ".json":
        at = next(n for n in range(at, len(content)) if chr(content[n]).isdigit())
    content[at] ^= 1
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("pattern", STORED + RECORDS)
def test_the_readers_name_the_damage_and_a_run_mends_it(pattern):
    before = harness.run("naive", **QUICK).scores()
    path = flip(pattern)
    for read in (harness.scores, harness.rank, harness.forecasts, harness.write_report):
        with pytest.raises(harness.HarnessError, match=f"{path.parent}.* is damaged"):
            read()
    assert set(harness.verify()["result"]) == {"fail"}
    again = harness.run("naive", **QUICK)
    assert again.cells["reused"].item() == (not pattern.startswith("cells"))
    assert again.scores().equals(before) and set(harness.verify()["result"]) == {"pass"}


def test_no_flipped_bit_in_the_cache_of_scores_changes_one():
    before = harness.run("naive", **QUICK).scores(metrics="mae")
    for place in np.linspace(0, 0.99, 25):
        flip("scores/*", place)
        assert harness.scores(metrics="mae").equals(before)
        next(Path("results/scores").iterdir()).unlink()
        harness.scores(metrics="mae")


def test_no_flipped_bit_in_an_import_changes_a_score():
    harness.import_results(write_netts_eval("published", "gru", {1367: 1.5, 1368: 2.5}))
    before, noticed = harness.scores(), 0
    for place in np.linspace(0, 0.99, 100):
        flip("imports/*", place)
        try:
            assert harness.scores().equals(before)
        except harness.HarnessError as error:
            noticed += "is damaged" in str(error)
        flip("imports/*", place)
    assert noticed > 20
