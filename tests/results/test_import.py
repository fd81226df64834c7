import shutil

import pytest

import harness
from scoring.made_up import Entry, add_run, netts_task, write_netts_eval

IPS = 1367, 1368, 1605


def published(model, mase, ips=IPS, **options):
    return write_netts_eval("published", model, dict.fromkeys(ips, mase), **options)


def board(**options):
    return harness.rank(**options).set_index("model")


def notes():
    return "\n".join(harness.rank().attrs["notes"])


def test_imported_rows_are_ranked_and_marked_and_a_left_out_series_has_failed():
    published("gru_fcn", 2, runs=2)
    published("chronos", 1, ips=IPS[:2])
    for _ in range(2):
        summary = harness.import_results("published")
    assert summary["seeds"].tolist() == [1, 2]
    table = board()
    assert table["avg_rank"].to_dict() == pytest.approx({"chronos": 4 / 3, "gru-fcn": 5 / 3})
    assert table["coverage"].tolist() == [2 / 75, 3 / 75]
    assert set(table["source"]) == set(harness.scores()["source"]) == {"imported"}
    assert table["partial"].all()
    with pytest.raises(harness.HarnessError, match="Imported results have no sql"):
        harness.rank(metric="sql")


def test_a_fresh_run_narrows_the_table_and_replaces_its_model_but_a_reference_never_does():
    for model, mase in (("chronos", 9), ("seasonal_naive", 0.5), ("timesfm", 0.3)):
        published(model, mase)
        published(model, 2 * mase, horizon=168)
    harness.import_results("published")
    add_run(netts_task(), Entry("chronos", 1), Entry("seasonal-naive", 2, reference=True))
    table = harness.rank()
    assert table[["model", "source", "standing"]].values.tolist() == [
        ["chronos", "run", "ranked"],
        ["timesfm", "imported", "ranked"],
        ["seasonal-naive", "imported", "ranked"],
        ["seasonal-naive (reference)", "run", "reference"],
    ]
    assert table["skill"][0] == pytest.approx(0.5)
    assert table.attrs["title"].startswith("netts (h_168_24):")
    assert "PARTIAL: 2 of" in table.attrs["title"]
    assert board(metric="sql").loc["timesfm", "note"] == "unranked: has no sql, imported"
    assert set(board(configs="h_168_168")["source"]) == {"imported"}


def test_series_that_the_import_lacks_are_left_out_of_the_ranks_only():
    published("timesfm", 0.3, ips=(1367, 7))
    harness.import_results("published")
    assert "1 imported series, in drift (h_168_24), are not among" in notes()
    add_run(netts_task(), Entry("x", 1))
    assert board()["rank"].to_dict() == {"x": 1, "timesfm": 2}
    assert "Left out for every entry: 1 series in drift (h_168_24)" in notes()
    assert len(harness.scores().query("model == 'x'")) == 2


@pytest.mark.parametrize(("factor", "mixed"), [(1, False), (2, True)])
def test_imported_scores_on_other_values_are_flagged(factor, mixed):
    task = netts_task(IPS[:1])
    rmse = factor * task.panel.values[0, 5374:].std() / 2
    write_netts_eval("published", "timesfm", {1367: [1, 1, 1, rmse, 1, 0.75]})
    harness.import_results("published")
    add_run(task, Entry("x", 1))
    assert ("MIXED DATA" in notes()) == mixed


def test_r2_of_a_constant_truth_is_undefined_for_imported_entries_too():
    published("timesfm", 0.3)
    harness.import_results("published")
    values = netts_task().panel.values.copy()
    values[0] = 5
    add_run(netts_task(values=values), Entry("x", 1))
    assert board(metric="r2").loc["x", ["avg_rank", "undefined"]].tolist() == [1, 1]


def test_scores_copied_from_a_shorter_horizon_are_flagged():
    for horizon in (24, 168):
        published("seasonal_naive", 0.4, horizon=horizon)
    assert harness.import_results("published")["flagged"].sum() == 1
    assert board().loc["seasonal-naive", "note"] == "imported, wrong on h_168_168"


def test_other_parameters_are_another_row_and_a_repeat_replaces():
    for stamp, mase, params in ((1, 5, {"d": 1}), (2, 3, {"d": 2}), (3, 1, {"d": 1, "device": 0})):
        published("gru", mase, stamp=stamp, params=params)
    harness.import_results("published")
    assert harness.scores().groupby("model")["mase"].max().to_dict() == {"gru": 1, "gru[d=2]": 3}
    harness.import_results(write_netts_eval("later", "gru", {1367: 4}, params={"d": 3}))
    assert list(board().index) == ["gru", "gru[d=2]", "gru[d=3]"]


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("config.json", lambda text: text[:9], "is not JSON"),
        ("config.json", lambda text: "[]", "has no valid 'model'"),
        ("config.json", lambda text: text.replace('"h"', '"d"'), "is no config of NetTS"),
        ("config.json", lambda text: text.replace("56", "3"), "it has 3 windows"),
        ("run_1/drift_metrics.csv", lambda text: text.replace("smape", "s"), "no column 'smape'"),
        ("run_1/drift_metrics.csv", lambda text: text + "9,ips,x", "line 5: could not convert"),
        ("run_1/drift_metrics.csv", lambda text: text + "9,ips,1", "line 5: the row is cut short"),
        ("run_1/drift_metrics.csv", lambda text: text.replace("1368", "1367"), "is repeated"),
        ("run_1/drift_metrics.csv", lambda text: text + " " * 2**20, "over 1 MiB"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_imported(tmp_path, name, edit, message):
    path = published("gru", 1) / name
    path.write_text(edit(path.read_text()))
    with pytest.raises(harness.HarnessError, match=f"{name}.*{message}"):
        harness.import_results("published")
    assert not (tmp_path / "results").exists()


def test_a_later_import_keeps_the_other_benchmarks_of_an_entry():
    harness.import_results(published("gru", 1))
    later = write_netts_eval("later", "gru", {7: 2})
    (later / "run_1/drift_metrics.csv").rename(later / "run_1/workers_metrics.csv")
    harness.import_results(later)
    by_benchmark = harness.scores().groupby("benchmark")["mase"].max()
    assert by_benchmark.to_dict() == {"drift": 1, "workers": 2}


def test_imports_merge_by_copying():
    for stamp, (model, params) in enumerate([("gru", {"d": 1}), ("gru", {"d": 2}), ("ttm", {})]):
        harness.import_results(published(model, stamp + 1, stamp=stamp, params=params), out="part")
        shutil.copytree("part", "results", dirs_exist_ok=True)
        shutil.rmtree("part")
    assert list(board().index) == ["gru", "gru[d=2]", "ttm"]
