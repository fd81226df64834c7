"""Folders that releases wrote still open. Add one for each new format, and never change the old."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import harness


def test_format_1_opens_whole():
    shutil.copytree(Path(__file__).with_name("format-1"), "results")
    scores = harness.scores()
    assert list(scores["model"]) == ["naive", "naive", "unruly", "unruly"]
    assert list(scores["mae"]) == [1.0, 1.0, 1.0, 1.0]
    assert len(harness.forecasts().dropna(subset="q0.9")) == 2 * 8
    assert list(harness.verify()["result"]) == ["pass", "pass"]


@pytest.fixture
def links():
    """Own data grouped by behaviour, with an import, probes and cached scores, by release 0.1.0."""
    return shutil.copytree(Path(__file__).with_name("format-1-links"), Path("results"))


def assert_whole():
    theirs = pd.read_csv(Path(__file__).with_name("format-1-links.csv"))
    ours = harness.scores(suite="links", metrics="mase,mae")
    pd.testing.assert_frame_equal(
        ours[list(theirs)], theirs.sort_values(["model", "series"], ignore_index=True), rtol=1e-12
    )
    assert harness.scores(suite="netts").dropna(subset="mase")["mase"].tolist() == [1.5, 2.5]
    assert set(harness.verify()["result"]) == {"pass"}


def test_format_1_keeps_its_scores_imports_and_probes(links):
    assert_whole()
    board = harness.rank().set_index("model")
    assert board.attrs["group_sizes"] == {"seasonal": 2, "other": 1}
    assert board["note"].tolist() == ["", "", "not isolated"]
    for probe in links.glob("probes/*"):
        probe.write_text(probe.read_text().replace("false", "true"))
    assert harness.rank()["note"].str.contains("FLAGGED").all()


@pytest.mark.parametrize("renames", (0, 1, 3, 5))
def test_a_kill_while_adding_to_format_1_loses_nothing(links, renames):
    """Whatever changes a folder is a rename, so the run is killed before one."""
    before = {p: p.read_bytes() for p in links.rglob("*.*") if p.name != "store.json"}
    program = f"""
import itertools, os, sys, harness
count = itertools.count()
def die(event, arguments):
    if event == "os.rename" and ".drafts" not in str(arguments[1]) and next(count) == {renames}:
        os._exit(9)
sys.addaudithook(die)
harness.run("naive,mean", floors=False, runtime="process").rank()
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    assert all(path.read_bytes() == content for path, content in before.items())
    assert harness.run("naive,mean", floors=False, runtime="process").ok
    assert_whole()
