import signal
import subprocess

import pandas as pd
import pytest

import harness
from harness.runtimes.owner import LABEL
from support import HARNESS, sleepers, wait_until


def hanging_run(runtime):
    """A run whose first cell is done and whose second hangs."""
    arguments = ["run", "--model", "naive,unruly,mean", "--runtime", runtime, "--no-floors"]
    process = subprocess.Popen(
        [HARNESS, *arguments, "--param=fault=hang", "--cores=1"],
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts its background jobs with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: sleepers() or process.poll() is not None)
    return process


def containers(runtime, request):
    if runtime != "docker":
        return []
    return request.getfixturevalue("engine").containers(all=True, filters={"label": LABEL})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing_running(runtime, number, request):
    process = hanging_run(runtime)
    process.send_signal(number)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert "Interrupted" in errors and "Traceback" not in errors
    wait_until(lambda: not sleepers(), 5)
    assert not containers(runtime, request)


def test_after_kill_9_the_orphans_go_and_the_rest_is_finished(runtime, request, tmp_path):
    process = hanging_run(runtime)
    process.kill()
    process.communicate()
    assert sleepers()

    resumed = harness.run("naive,unruly,mean", runtime=runtime, floors=False)
    assert list(resumed.cells["reused"]) == [True, False, False]
    wait_until(lambda: not sleepers(), 5)
    assert not containers(runtime, request)
    assert not list((tmp_path / "results/.drafts").iterdir())
    whole = harness.run("naive,unruly,mean", runtime="process", floors=False, out="whole")
    scores = (run.scores().drop(columns="not_isolated") for run in (resumed, whole))
    pd.testing.assert_frame_equal(*scores, check_exact=True)


def test_another_run_leaves_a_live_runs_entries_alone(runtime):
    process = hanging_run(runtime)
    try:
        assert harness.run("zero", runtime="process", floors=False).ok
        assert sleepers()
    finally:
        process.terminate()
        process.communicate()
