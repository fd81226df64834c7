"""Names on stdout: in any encoding, to a pipe and to a terminal."""

import io
import os
import pty
import subprocess
import tty
from contextlib import suppress

import pandas as pd
import pytest

import harness
from harness.cli.commands import FORMATS
from harness.report.tables import render
from own_data import samples
from support import HARNESS

ACCENTED, CODED = "Plzeň sever", "a\x1b[2J\x9bb"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("output")
    data = samples.wide(400, names=[ACCENTED, CODED])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NETTS_CACHE", str(folder / "cache"))
        options = {"name": "Březí", "group_by": "none", "runtime": "process", "floors": False}
        harness.run("naive", data=data, out=folder / "results", **options)
    return folder / "results"


def piped(*arguments, encoding="latin-1"):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    result = subprocess.run([HARNESS, *arguments], capture_output=True, env=environment)
    assert result.returncode == 0, result.stderr
    return result.stdout


def on_a_terminal(*arguments, encoding):
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    environment, shown = os.environ | {"PYTHONIOENCODING": encoding}, b""
    with subprocess.Popen([HARNESS, *arguments], stdout=theirs, env=environment) as child:
        os.close(theirs)
        with suppress(OSError):  # how a terminal says that its other end is closed
            while chunk := os.read(ours, 1 << 16):
                shown += chunk
    os.close(ours)
    assert child.returncode == 0
    return shown.decode(encoding)


def test_a_table_spells_out_what_its_encoding_lacks_and_stays_aligned(results):
    lines = piped("scores", results).decode("latin-1").splitlines()
    assert "B\\u0159ezí" in lines[0] and any("Plze\\u0148 sever" in line for line in lines)
    assert len({len(line) for line in lines if line.startswith("naive")}) == 1


@pytest.mark.parametrize("style", [style for style in FORMATS if style != "table"])
def test_the_other_formats_are_the_same_in_any_locale(results, style):
    arguments = ("scores", results, "--format", style)
    assert piped(*arguments, encoding="ascii") == piped(*arguments, encoding="utf-8")


@pytest.mark.parametrize("command", ["scores", "forecasts"])
def test_piped_csv_keeps_names_whole(results, command):
    table = pd.read_csv(io.BytesIO(piped(command, results, "--format", "csv")))
    assert set(table["series"]) == {ACCENTED, CODED}


@pytest.mark.parametrize("command", ["scores", "forecasts"])
@pytest.mark.parametrize(("encoding", "name"), [("utf-8", ACCENTED), ("latin-1", "Plze\\u0148")])
def test_csv_on_a_terminal_has_no_control_codes(results, command, encoding, name):
    shown = on_a_terminal(command, results, "--format", "csv", encoding=encoding)
    assert shown.replace("\n", "").isprintable()
    assert name in shown and r"a\x1b[2J\x9bb" in shown


def test_a_name_forges_no_row_on_a_terminal():
    table = pd.DataFrame({"a\tb": pd.Categorical(["one\nrow"]), "mixed": [None], "n": [1.5]})
    assert render(table, "csv", terminal=True) == "a\\tb,mixed,n\none\\nrow,,1.5\n"
