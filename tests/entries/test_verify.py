import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import harness
from harness.cli.main import main
from harness.hashing import file_digest
from harness.results.checked_files import write_record
from scoring.made_up import forge_scores, write_netts_eval
from support import HOURS, first_cell, hourly_netts


@pytest.fixture
def run():
    run = harness.run("naive,mean", floors=False)
    run.scores()
    return run


def alter(path, column):
    """Change one number in a Parquet file."""
    table = pq.read_table(path)
    values = table[column].to_pylist()
    values[3] = [2 * values[3][0] + 1, *values[3][1:]] if isinstance(values[3], list) else 0.0
    field = table.schema.field(column)
    index = table.column_names.index(column)
    pq.write_table(table.set_column(index, field, pa.array(values, field.type)), path)


def failures(**options):
    return harness.verify(**options).query("result == 'fail'")


def test_an_untouched_folder_passes_also_when_run_again(run):
    assert list(harness.verify(rerun=2)["result"]) == ["pass"] * 4


def test_verify_says_so_if_it_cannot_rerun_what_was_asked(run, test_families):
    assert harness.verify(rerun=3)["result"].iloc[-1] == "skip"
    harness.run("unruly", params={"fault": "raise"}, out="broken")
    assert failures(results="broken", rerun=1, probe=True)["check"].tolist() == ["rerun", "probe"]


def test_an_altered_forecast_names_its_cell(run, capsys):
    alter(first_cell(run) / "forecasts.parquet", "point")
    assert failures()[["entry", "config"]].to_numpy().tolist() == [["naive", "h_168_24"]]
    assert main(["verify"]) == 1
    assert run.cells["key"][0] in capsys.readouterr().out


def test_a_missing_cell_fails_until_a_later_run_replaces_it(run):
    shutil.rmtree(first_cell(run))
    assert failures()["entry"].tolist() == ["naive"]
    harness.run("naive", benchmarks="drift", floors=False)
    assert failures().empty


def test_a_folder_with_nothing_to_check_fails():
    harness.import_results(write_netts_eval("published", "gru", {1367: 1}))
    assert "no cell to check" in failures()["detail"].item()


def test_an_altered_score_names_its_cell(run):
    forge_scores(run.cells["key"][1], mase=0.0)
    (found,) = failures().itertuples()
    assert found.entry == "mean" and "(mase)" in found.detail


def test_an_altered_truth_fails_every_cell(run):
    alter(next(run.out.glob("data/*/series.parquet")), "values")
    assert len(failures()) == 2


def test_a_forgery_with_matching_hashes_is_caught_by_a_rerun(run):
    folder = first_cell(run)
    alter(folder / "forecasts.parquet", "point")
    record = json.loads((folder / "cell.json").read_text())
    record["forecasts_sha256"] = file_digest(folder / "forecasts.parquet")
    del record["checksum"]
    write_record(folder / "cell.json", record)
    assert failures().empty
    assert failures(rerun=2)[["entry", "check"]].to_numpy().tolist() == [["naive", "rerun"]]


def test_the_probe_flags_only_the_entry_that_looks_its_answers_up(test_families):
    options = hourly_netts("data", *np.random.default_rng(0).integers(1, 10**9, (3, HOURS)))
    harness.run("unruly,mean", params={"fault": "lookup"}, floors=False, **options)
    found = harness.verify(probe=True, seed=0).query("check == 'probe'").set_index("entry")
    assert found["result"].to_dict() == {"unruly[fault=lookup]": "warn", "mean": "pass"}
    notes = harness.rank().set_index("model")["note"]
    assert [entry for entry, note in notes.items() if "FLAGGED" in note] == ["unruly[fault=lookup]"]
