"""The commands that read a results folder, and the one that imports into it."""

import argparse
import sys
from typing import Any

import harness
from harness.choices import BREAKDOWNS, VIEWS
from harness.cli.commands import Commands, caption, showing
from harness.errors import HarnessError


def register(commands: Commands) -> None:
    rank = commands.add("rank", "Print the leaderboard")
    _scoring_options(rank)
    add = rank.add_argument
    add("--metric", help="default: the suite's; see `harness metrics`")
    add("--by", choices=BREAKDOWNS, help="the columns; default: benchmark")
    add("--view", choices=VIEWS, help="default: leaderboard")

    scores = commands.add("scores", "Print the scores of each series")
    _scoring_options(scores)
    add = scores.add_argument
    add("--metric", dest="metrics", action="append", metavar="M", help="default: the usual ones")
    add("--series", action="append", metavar="NAME", help="default: all")

    report = commands.add("report", "Write the report as one HTML file", showing("write_report"))
    _scoring_options(report)
    add = report.add_argument
    add("--metric", help="the one that it opens with, and that figures show")
    add("--out", metavar="FILE", help="default: DIR/report.html")
    add("--series", action="append", metavar="NAME", help="the explorer's series; default: all")
    add("--figures", metavar="FOLDER", help="also write each figure there")
    add("--figure-format", choices=("svg", "pdf"), help="default: svg")

    forecasts = commands.add("forecasts", "Export forecasts beside the truth", _export, ())
    _results_options(forecasts)
    add = forecasts.add_argument
    add("--series", action="append", metavar="NAME", help="default: all")
    add("--out", metavar="FILE", help="default: stdout")
    add("--format", choices=("csv", "parquet"), help="default: by the file's ending, else csv")

    importing = commands.add("import", "Add NetTS-eval's results", showing("import_results"))
    importing.add_argument("path", metavar="PATH", help="its results folder, or one run in it")
    importing.add_argument("--out", metavar="DIR", help="default: results")
    commands.add("metrics", "List the metrics", showing("list_metrics"))


def _results_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", nargs="?", metavar="DIR", help="default: results")
    add("--suite", metavar="NAME", help="default: the one that ran last")
    add("--config", dest="configs", action="append", metavar="C", help="default: all")
    add("--benchmark", dest="benchmarks", action="append", metavar="B", help="default: all")
    add("--model", dest="models", action="append", metavar="NAME", help="default: all entries")


def _scoring_options(parser: argparse.ArgumentParser) -> None:
    _results_options(parser)
    parser.add_argument("--without", action="append", metavar="NAME", help="entries to leave out")
    meaning = "what a shortfall costs against a surplus in provisioning_cost; default: 4"
    parser.add_argument("--cost-ratio", type=float, metavar="R", help=meaning)


def _export(options: dict[str, Any], style: str) -> int:
    if style == "parquet" and "out" not in options and sys.stdout.isatty():
        raise HarnessError("Parquet is not for a terminal. Name a file with --out.")
    caption(harness.export_forecasts(**{"out": sys.stdout.buffer, "format": style, **options}))
    return 0
