import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import harness
from harness.report import traces
from scoring.made_up import HOSTILE, Entry, add_run, make_task


@pytest.fixture(autouse=True)
def _one_cache(tmp_path_factory, monkeypatch, _own_folder):
    """So that the chart library is bundled once."""
    monkeypatch.setenv("NETTS_CACHE", str(tmp_path_factory.getbasetemp() / "report-cache"))


def page_data(**options):
    text = Path(harness.write_report(**options)["file"][0]).read_text()
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', text)[1])


def values(figures, section):
    return next(f for f in figures if f["section"] == section)["spec"]["data"]["values"]


def unpacked(line, digits):
    least, step, text = line
    codes = np.array([digits.index(digit) for digit in text]).reshape(-1, 2) @ [64, 1]
    return np.where(codes == 4095, np.nan, least + step * codes)


def test_the_page_says_what_won_where_and_its_figures_hold_the_numbers():
    errors = np.array([1, 1, 1, 1, 1, 3, 3, 30])
    floor = Entry("seasonal-naive", 2 * errors, reference=True)
    add_run(make_task(), Entry("x", errors), Entry("y", [2] * 7 + [40]), floor)
    data = page_data(metric="mae")
    view = data["metrics"][0]
    assert view["sentences"][0] == "x ranks first of 2 by MAE, with an average rank of 1.33."
    assert "the error of x is 50% below that of seasonal naive" in view["sentences"][2]
    assert view["sentences"][3] == "Too few series to name a winner: a (5) and b (3)."
    heat = {(c["model"], c["column"]): c["value"] for c in values(view["figures"], "behaviour")}
    assert heat["x", "b (3)"] == 1.67
    assert heat["seasonal-naive (reference)", "b (3)"] == pytest.approx(2.5)
    assert view["hardest"][0] == {
        "series": "s7", "config": "c", "benchmark": "b", "median": "30", "best": "x"
    }  # fmt: skip
    assert [point["cost"] for point in values(view["figures"], "cost")] == [2 / 8, 2 / 8]


def test_error_by_step_averages_to_mase_and_hides_no_failure():
    add_run(make_task(), Entry("x", 3), Entry("y", 1, fails=[0]))
    rows = values(page_data()["figures"], "horizon")
    assert {row["model"] for row in rows} == {"x"}
    mase = harness.scores().query("model == 'x'")["mase"].mean()
    assert rows[0]["error"] == pytest.approx(mase, abs=1e-4)


def test_the_explorer_keeps_gaps_bands_and_a_small_swing_on_a_high_level():
    series = make_task().panel.values + 1e12
    series[0, 33] = np.nan
    add_run(make_task(series), Entry("x", 7, band=10))
    explorer = page_data()["explorer"]
    first, second = explorer["configs"][0]["series"][:2]
    truth = unpacked(first["truth"], explorer["digits"])
    np.testing.assert_allclose(truth, series[0, 30:], rtol=0, atol=0.02)
    for line, offset in zip(second["lines"][0], (7, 3, 11), strict=True):
        drawn = unpacked(line, explorer["digits"])
        np.testing.assert_allclose(drawn, series[1, 30:] + offset, rtol=0, atol=0.02)


def test_the_explorer_keeps_to_its_budget_and_named_series_get_more(monkeypatch):
    add_run(make_task(), Entry("x", 1))
    monkeypatch.setattr(traces, "MAX_BYTES", 600)
    config = page_data()["explorer"]["configs"][0]
    assert (len(config["series"]), len(config["times"]), config["allSeries"]) == (4, 3, 8)
    config = page_data(series="s6")["explorer"]["configs"][0]
    assert ([series["name"] for series in config["series"]], len(config["times"])) == (["s6"], 18)


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_a_folder_with_no_answers_still_has_a_report(status):
    add_run(make_task(), Entry("x", status=status))
    assert page_data()["metrics"][0]["sentences"] == ["No entry can be ranked by MASE."]


def test_figures_export_as_svg_with_names_as_text_and_the_marks():
    task = make_task(benchmarks={"../up": ["p", "q"]}, synthetic=True)
    add_run(task, *(Entry(name, error, band=5) for error, name in enumerate(HOSTILE, 1)))
    files = [Path(name) for name in harness.write_report(figures="figures")["file"][1:]]
    assert sorted(files) == sorted(Path("figures").iterdir())
    assert {path.stem.partition("-")[0] for path in files} == {
        *(
            "ranks",
            "behaviour",
            "significance",
            "wins",
            "distribution",
            "cost",
            "horizon",
            "forecast",
        )
    }
    for path in files:
        text = "".join(ElementTree.parse(path).getroot().itertext())
        assert "=1+1" in text and "</script>" in text and "SYNTHETIC" in text, path


def test_figures_export_as_pdf():
    add_run(make_task(), Entry("x", 1))
    files = harness.write_report(figures="figures", figure_format="pdf")["file"][1:]
    assert len(files) and all(Path(name).read_bytes().startswith(b"%PDF-") for name in files)
