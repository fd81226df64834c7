"""Filling the table of results with scores."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd

from harness.errors import HarnessError
from harness.results.table import KEYS, Results
from harness.scoring.cells import STATUS, Scorer
from harness.scoring.comparison import Values
from harness.scoring.metrics import IDLE, Metric
from harness.suites.task import Task

# One cell is read while another is scored. More would mostly hold more forecasts in memory.
CELLS_AT_ONCE = 2
ALL_CHANNELS = "all channels"


def with_scores(results: Results, metrics: Sequence[Metric]) -> Results:
    """The results with a column for each metric, and each series' own status."""
    rows = results.rows
    if results.rules.sets_idle_series_aside and IDLE.name not in rows and not results.joint:
        metrics = [*metrics, IDLE]
    spanning = [metric for metric in metrics if metric.spans_channels]
    if spanning:
        _check_unsliced(rows, spanning[0])
    columns = {
        metric.name: np.array(rows.get(metric.name, np.full(len(rows), np.nan)), float)
        for metric in metrics
    }
    columns[STATUS] = rows[STATUS].cat.codes.to_numpy(copy=True)
    positions, places = rows["position"].to_numpy(), results.rows_by_source

    def score(number: int, scorer: Scorer) -> dict[str, Values]:
        cell, counted = results.cells[number], places[number]
        if spanning and (part := _part_of_benchmarks(cell.task, rows.iloc[counted])):
            return Scorer(results.store, part).compute(cell, metrics)
        scores = scorer.scores(cell, metrics)
        return {name: column[positions[counted]] for name, column in scores.items()}

    by_task: dict[Task, list[int]] = {}
    for number, cell in results.cells.items():
        if cell.outcome.status == "done":
            by_task.setdefault(cell.task, []).append(number)
    with ThreadPoolExecutor(CELLS_AT_ONCE) as pool:
        for task, numbers in by_task.items():
            scored = pool.map(score, numbers, [Scorer(results.store, task)] * len(numbers))
            for number, scores in zip(numbers, scored, strict=True):
                for name, column in scores.items():
                    columns[name][places[number]] = column
    status = pd.Categorical.from_codes(columns.pop(STATUS), rows[STATUS].cat.categories)
    return replace(results, rows=rows.assign(**columns, status=status))


def scores_table(results: Results, metrics: Sequence[Metric]) -> pd.DataFrame:
    """The scored rows as users see them, in plain columns.

    A metric that spans channels gets one row, in place of a copy on each channel's.
    """
    rows = results.rows
    table = rows[[*KEYS, STATUS, *(metric.name for metric in metrics), "source"]]
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
    unsealed = [number for number, cell in results.cells.items() if cell.unsealed]
    table["not_isolated"] = rows["source_id"].isin(unsealed)
    spanning = [metric.name for metric in metrics if metric.spans_channels]
    others = [metric.name for metric in metrics if not metric.spans_channels]
    if spanning:
        datasets = table.assign(series=ALL_CHANNELS, **dict.fromkeys(others, np.nan))
        # The worst status stands for them all, and the names happen to sort that way.
        datasets = datasets.sort_values(STATUS).drop_duplicates(KEYS)
        channels = table.assign(**dict.fromkeys(spanning, np.nan))
        table = pd.concat([datasets, channels]) if others else datasets
    if IDLE.name in rows:
        table[IDLE.name] = table["series"].isin(rows["series"][rows[IDLE.name] == 1].unique())
    if results.behaviours:
        table["behaviours"] = results.behaviours_in_words(table["series"])
    return table


def _check_unsliced(rows: pd.DataFrame, metric: Metric) -> None:
    cells = rows.drop_duplicates(["source_id", "benchmark", "seed"])
    again = cells[cells.duplicated(["model", "reference", "config", "benchmark", "seed"])]
    if len(again):
        entry, benchmark, config = again[["model", "benchmark", "config"]].iloc[0]
        raise HarnessError(
            f"{metric.name} scores a benchmark as a whole, and {entry} ran {benchmark} on {config} "
            "in slices. Run all its series at once, or choose a metric that scores each series."
        )


def _part_of_benchmarks(task: Task, rows: pd.DataFrame) -> Task | None:
    """The task with only these rows' series in its benchmarks, if that is fewer than it has."""
    members: dict[str, list[str]] = {}
    for benchmark, name in zip(rows["benchmark"], rows["series"], strict=True):
        members.setdefault(benchmark, []).append(name)
    if all(len(names) == len(task.definition.benchmarks[b]) for b, names in members.items()):
        return None
    return Task(replace(task.definition, benchmarks=members), task.panel)
