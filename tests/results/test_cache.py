import errno
import tempfile
from pathlib import Path

import pytest

import harness
from harness.results.panels import write_panel
from harness.results.reading import read_results
from harness.results.store import Store
from harness.scoring import cells
from scoring.made_up import Entry, add_run, forge_scores, make_task


@pytest.fixture
def cache():
    """The cache file of the only cell, with a false MAE of 99 in it."""
    (cell,) = add_run(make_task(), Entry("x", -2, band=3))
    harness.scores()
    forge_scores(cell.key, mae=99.0)
    return Path("results/scores", f"{cell.key}.parquet")


def mae():
    return harness.scores()["mae"].mean()


def test_cached_scores_are_used_and_a_check_finds_the_false_ones(cache):
    assert mae() == 99
    store = Store.open(Path("results"))
    (result,) = read_results(store).cells.values()
    assert cells.Scorer(store, result.task).wrong_in_cache(result) == ["mae"]


def test_altered_truth_is_named():
    task = make_task()
    add_run(task, Entry("x"))
    write_panel(Path("results/data", task.panel.digest), make_task(task.panel.values + 1).panel)
    with pytest.raises(harness.HarnessError, match=f"{task.panel.digest} is damaged"):
        harness.scores()


def test_changed_metric_code_recomputes(cache, monkeypatch):
    monkeypatch.setattr(cells, "_code_digest", lambda: "changed")
    assert mae() == pytest.approx(2)


def test_a_changed_option_recomputes(cache):
    costs = [harness.scores(cost_ratio=ratio)["provisioning_cost"] for ratio in (4, 8)]
    # The 0.8 quantile is 1.1 too low, and the one at 8/9 is 5/6 too low.
    assert (costs[1] / costs[0]).tolist() == pytest.approx([8 * 5 / 6 / (4 * 1.1)] * 8)


def test_the_same_cell_under_another_definition_recomputes(cache):
    add_run(make_task(clip_at_zero=False), Entry("x", -2))
    assert mae() == pytest.approx(2)


def test_a_damaged_cache_is_ignored(cache):
    cache.write_bytes(b"PAR1")
    assert mae() == pytest.approx(2)


def test_a_cache_does_not_hide_damaged_forecasts(cache):
    Path("results/cells", cache.stem, "forecasts.parquet").write_bytes(b"PAR1")
    with pytest.raises(harness.HarnessError, match=r"forecasts\.parquet is damaged"):
        mae()


def test_a_users_metric_is_never_cached(cache):
    for value in (1.0, 2.0):
        assert harness.scores(metrics=lambda y, f, v=value: v)["lambda"].eq(value).all()


def test_a_read_only_folder_still_scores(monkeypatch):
    def refuse(**options):
        raise OSError(errno.EROFS, "Read-only file system")

    add_run(make_task(), Entry("x", 2))
    monkeypatch.setattr(tempfile, "mkdtemp", refuse)  # file modes do not stop root
    assert mae() == pytest.approx(2)
    assert not Path("results/scores").exists()
