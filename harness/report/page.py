"""The report: one HTML file with its data, its script and the chart library inside."""

import html
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

import pandas as pd
import vl_convert

from harness.paths import cache
from harness.report import captions, traces
from harness.report.figures import Figure, contest_figures
from harness.report.files import written
from harness.report.provenance import provenance
from harness.report.summary import extremes, sentences
from harness.report.tables import one_line, shown_columns
from harness.results.table import Results
from harness.scoring.contest import hold_contest
from harness.scoring.floors import floor_warnings, second_opinion
from harness.scoring.leaderboard import breakdown, leaderboard
from harness.scoring.metrics import Metric
from harness.version import __version__

_ASSETS = Path(__file__).with_name("assets")
_FIGURE_STYLES = {
    "svg": lambda spec: vl_convert.vegalite_to_svg(spec).encode(),
    "pdf": vl_convert.vegalite_to_pdf,
}


@dataclass(frozen=True)
class Report:
    """`figures` are those of the metric that the page opens with."""

    results: Results
    data: dict[str, Any]
    figures: list[Figure]

    def html(self) -> str:
        results = self.results
        # No "<" is left in the data, so no name can end its element or open a comment.
        data = json.dumps(self.data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        return Template((_ASSETS / "page.html").read_text("utf-8")).substitute(
            suite=html.escape(one_line(results.suite)),
            configs=html.escape(one_line(", ".join(results.configs))),
            marks="".join(f"<mark>{mark}</mark>" for mark in captions.marks(results)),
            version=__version__,
            style=(_ASSETS / "page.css").read_text("utf-8"),
            data=data,
            library=_chart_library(),
            script=(_ASSETS / "page.js").read_text("utf-8"),
        )

    def figure_files(self, style: str) -> Iterator[tuple[str, bytes]]:
        """Each figure's file name and content. It carries the marks of the whole report."""
        results, taken = self.results, set[str]()
        subtitle = [one_line(captions.heading(results, f"{results.present} series"))]
        if borrowed := results.borrowed:
            subtitle.append(one_line(f"Imported scores: {', '.join(borrowed)}"))
        for figure in self.figures:
            name = re.sub(r"[^\w]+", "-", f"{figure.section} {figure.variant}").strip("-")[:60]
            if name.lower() in taken:
                name += f"-{len(taken)}"
            taken.add(name.lower())
            spec = figure.spec | {"title": {"text": figure.title, "subtitle": subtitle}}
            yield f"{name}.{style}", _FIGURE_STYLES[style](_plain(spec))


def build_report(
    results: Results, metrics: list[Metric], series: list[str], cost_ratio: float
) -> Report:
    """The page opens with the first metric."""
    views, figures = zip(*(_view(results, metric, cost_ratio) for metric in metrics), strict=True)
    entries = [one_line(cell.entry) for cell in results.cells.values()]
    # Best first, then the reference lines.
    order = [name for name in views[0]["order"] if name in entries]
    order = list(dict.fromkeys([*order, *(f"{name} (reference)" for name in sorted(entries))]))
    drawn = traces.read_traces(results, series)
    steps = list(traces.step_figures(drawn, order))
    data = {
        "metrics": _plain(views),
        "figures": _plain([vars(figure) for figure in steps]),
        "explorer": traces.explorer(drawn, order),
        "provenance": provenance(results),
    }
    examples = traces.forecast_figures(drawn, order, max(1, len(series)))
    return Report(results, data, [*figures[0], *steps, *examples])


def _chart_library() -> str:
    """Vega, as the installed package has it. Bundling takes seconds, so the result is kept."""
    path = cache("report") / f"vega-{vl_convert.__version__}.js"  # type: ignore[attr-defined]
    if not path.exists():
        with written(path) as file:
            file.write(vl_convert.javascript_bundle().encode())  # type: ignore[call-arg]
    return path.read_text("utf-8")


def _view(
    results: Results, metric: Metric, cost_ratio: float
) -> tuple[dict[str, Any], list[Figure]]:
    contest = hold_contest(results, metric)
    parts = breakdown(contest, results, "benchmark")
    board = leaderboard(contest, parts)
    warnings = floor_warnings(contest, results, second_opinion(metric, cost_ratio))
    table = captions.captioned_view(board, "leaderboard", contest, results, [])
    table.attrs["intervals"] = table.attrs["intervals"] | {"skill": ("skill_low", "skill_high")}
    figures = list(contest_figures(contest, board, results))
    view = {
        "name": one_line(metric.label),
        "description": one_line(metric.description),
        "sentences": sentences(contest, board, parts),
        "warnings": list(map(one_line, [*warnings, *results.warnings])),
        "notes": [one_line(note) for note in table.attrs["notes"] if note not in results.warnings],
        "columns": _columns(table),
        "marks": list(map(one_line, board["note"])),
        "standings": board["standing"].tolist(),
        "order": [one_line(name) for name in board["model"][board["standing"] != "reference"]],
        "figures": [vars(figure) for figure in figures],
        **extremes(contest),
    }
    return view, figures


def _columns(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The cells as the terminal shows them, and the values to sort them by."""
    return [
        vars(column)
        | {"values": table[column.name].astype(float).tolist() if column.numeric else column.cells}
        for column in shown_columns(table)
        if column.name != "note"
    ]


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
