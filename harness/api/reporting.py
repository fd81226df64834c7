"""The HTML report, and its figures as files."""

from pathlib import Path
from typing import Literal

import pandas as pd

from harness.api.opening import Folder, FolderOrRun, open_results
from harness.api.reading import one_metric
from harness.choices import Names, choose_one, choose_whole
from harness.report.captions import heading
from harness.scoring.metrics import COST_RATIO, MetricChoice, suite_metrics
from harness.scoring.scores import with_scores


def write_report(
    results: FolderOrRun = "results",
    *,
    out: Folder | None = None,
    metric: MetricChoice | None = None,
    models: Names = (),
    without: Names = (),
    series: Names = (),
    figures: Folder | None = None,
    figure_format: Literal["svg", "pdf"] = "svg",
    suite: str | None = None,
    configs: Names = (),
    benchmarks: Names = (),
    cost_ratio: float = COST_RATIO,
) -> pd.DataFrame:
    """Write the page to `out`, by default report.html in the results folder, and each of
    `metric`'s figures into the folder `figures`. Returns a row for each file."""
    from harness.report.files import written
    from harness.report.page import build_report

    style = choose_one("figure format", figure_format, ("svg", "pdf"))
    found = open_results(
        results, suite, configs=configs, benchmarks=benchmarks, models=models, without=without
    )
    explored = choose_whole("series", series, list(found.rows["series"].unique()))
    first = one_metric(metric, found, cost_ratio)
    usual = (other for other in suite_metrics(None, found, cost_ratio) if other.name != first.name)
    metrics = [first, *(other for other in usual if found.has(other.name).any())]
    report = build_report(with_scores(found, metrics), metrics, explored, cost_ratio)

    files = {Path(out or found.store.root / "report.html"): report.html().encode()}
    if figures is not None:
        files |= {Path(figures, name): content for name, content in report.figure_files(style)}
    for path, content in files.items():
        with written(path) as file:
            file.write(content)
    table = pd.DataFrame({"file": map(str, files), "bytes": map(len, files.values())})
    table.attrs = {"title": heading(found, "report")}
    return table
