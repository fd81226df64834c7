import shutil
import subprocess
from pathlib import Path

import pytest

import harness
from harness.results.store import Store
from own_data import samples
from support import HARNESS, points


def test_shards_give_the_forecasts_of_the_whole_and_leave_one_cell(test_families):
    whole = harness.run("unruly", floors=False, out="whole")
    sharded = harness.run("sharded", floors=False)
    assert (points(sharded) == points(whole)).all()
    assert sharded.scores().drop(columns="model").equals(whole.scores().drop(columns="model"))
    assert len(list(Path("results/cells").iterdir())) == 1
    hashes, rerun = harness.verify(rerun=1).itertuples()
    assert hashes.result == "pass" and "differ by at most 0.0e+00" in rerun.detail


def test_only_the_failed_shard_runs_again(matrix, trouble):
    trouble.write_text("raise")
    assert list(harness.run(**matrix).cells["status"]) == ["failed", "done"]
    assert set(harness.scores().query("model != 'mean'")["status"]) == {"failed"}
    plan = harness.run(**matrix, dry_run=True).cells
    assert plan[["status", "jobs"]].to_numpy().tolist() == [["to run", 1], ["done", 0]]
    trouble.unlink()
    assert harness.run(**matrix).ok
    assert set(harness.scores()["status"]) == {"ok"}


def test_shares_merged_by_copying_equal_the_local_run(matrix, local_scores):
    for number in (1, 2, 3):
        assert harness.run(**matrix, shard=f"{number}/3", out=f"part{number}").ok
    assert "not finished" in harness.scores("part2").attrs["notes"][0]
    for number in (1, 2, 3):
        shutil.copytree(f"part{number}", "merged", dirs_exist_ok=True)
    assert harness.scores("merged").equals(local_scores)


def test_a_failure_copied_over_a_finished_cell_does_not_replace_it(matrix, trouble, local_scores):
    trouble.write_text("raise")
    assert not harness.run(**matrix).ok
    shutil.copytree("results", "local", dirs_exist_ok=True)
    assert harness.scores("local").equals(local_scores)


def test_a_damaged_shard_is_named_and_never_joined(test_families):
    for number in (1, 2):
        harness.run("sharded", floors=False, shard=f"{number}/2", out=f"part{number}")
        shutil.copytree(f"part{number}", "results", dirs_exist_ok=True)
    assert list(harness.verify()["result"]) == ["pass"]
    shard, other = sorted(Path("results/cells").glob("*/forecasts.parquet"))[:2]
    shard.write_bytes(other.read_bytes())
    assert shard.parent.name in harness.verify()["detail"].item()
    with pytest.raises(harness.HarnessError, match=f"{shard} is damaged.*repeat the run"):
        harness.rank()
    assert harness.run("sharded", floors=False).ok
    assert list(harness.verify()["result"]) == ["pass"]


def test_two_runs_can_write_to_one_folder_at_once(test_families):
    arguments = [HARNESS, "run", "--model=sharded,mean", "--no-floors"]
    runs = [subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    first, second = (run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0] and first == second
    assert list(harness.verify()["result"]) == ["pass", "pass"]


def test_a_dry_run_writes_nothing(command, test_families):
    result = command("run", "--model=sharded,ttm", "--dry-run", "--format=csv", "--no-floors")
    assert "sharded,h_168_24,0,to run,4,here,process,cpu" in result.stdout
    assert not Path("results").exists() and not list(Path(".cache").glob("weights/*"))


@pytest.mark.parametrize("text", ["0/2", "3/2", "2", "a/b"])
def test_a_wrong_share_is_refused(text):
    with pytest.raises(harness.HarnessError, match="from 1 to N"):
        harness.run("naive", shard=text)


def test_a_device_that_runs_out_of_memory_gets_smaller_batches(test_families):
    run = harness.run("unruly", params={"fault": "small-device"}, floors=False)
    assert (points(run) == points(harness.run("naive", floors=False))).all()
    log = Store(run.out).cell_folder(run.cells["key"][0]) / "entry.log"
    assert log.read_text().count("Out of memory") == 2  # 15, 7, and 3 from then on


def test_a_short_test_part_gets_larger_shards_unless_the_model_trains():
    data = samples.wide(3000, names=[f"link {number}" for number in range(70)])
    options = {"data": data, "group_by": "none", "floors": False, "dry_run": True, "device": "cpu"}
    jobs = [harness.run("sarima,gru", windows=n, **options).cells["jobs"].tolist() for n in (56, 4)]
    assert jobs == [[3, 3], [1, 3]]
