"""One cell's scores: computed from its forecasts, cached in the store, and checked.

They are columns with a row for each benchmark and series, in the order of the task's definition.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.spans import Rows
from harness.errors import HarnessError
from harness.hashing import digest, file_digest
from harness.results.forecasts import Answers, as_scored
from harness.results.store import Store
from harness.results.stored_cell import StoredCell
from harness.scoring.comparison import Comparison, Truth, Values
from harness.scoring.metrics import Metric, from_cache_key
from harness.scoring.streaming import BY_WINDOW, Tally
from harness.suites.blocks import series_blocks, values_and_windows
from harness.suites.task import Task
from netts_protocol.forecasts import STATUSES

_KEPT_TRUTH_BYTES = 96 << 20
# The code that shapes a score.
_SOURCES = (
    *(f"scoring/{name}.py" for name in ("cells", "channels", "comparison", "formulas", "metrics")),
    *("scoring/streaming.py", "results/forecasts.py", "data/panel.py", "data/spans.py"),
    *("suites/blocks.py", "suites/task.py", "suites/windows.py"),
)
STATUS = "status"


class Scorer:
    """Scores the cells of one task, which share all that follows from the truth."""

    def __init__(self, store: Store, task: Task) -> None:
        self._store, self._task = store, task
        self._rows = sum(map(len, task.definition.benchmarks.values()))
        self._kept_truths: dict[int, Truth] = {}
        self._kept_bytes = 0

    def scores(self, cell: StoredCell, metrics: Sequence[Metric]) -> dict[str, Values]:
        """The status, as an index into the protocol's, and the metrics by name."""
        stamp = self._stamp(cell)
        cached = self._store.cached_scores(cell.key, stamp, self._rows)
        scores = {m.name: cached[m.cache_key] for m in metrics if m.cache_key in cached}
        missing = [metric for metric in metrics if metric.name not in scores]
        if not missing and STATUS in cached:
            return scores | {STATUS: cached[STATUS]}
        scores |= self.compute(cell, missing)
        if new := {m.cache_key: scores[m.name] for m in missing if m.cache_key}:
            self._store.cache_scores(cell.key, stamp, cached | new | {STATUS: scores[STATUS]})
        return scores

    def compute(self, cell: StoredCell, metrics: Sequence[Metric]) -> dict[str, Values]:
        """As `scores`, from the forecasts alone. A series' status is that of its worst window,
        and one that failed has no scores."""
        status = np.empty(len(self._task.panel.names), np.int8)
        by_series = {m: np.empty(len(status)) for m in metrics if not m.spans_channels}
        with_quantiles = any(metric.quantiles for metric in by_series)
        for rows, answers in self._answers(cell, with_quantiles):
            status[rows] = answers.status.max(axis=1, initial=0)
            if by_series:
                pair = self._comparison(cell, answers, self._block_truth(rows))
                for metric, values in by_series.items():
                    values[rows] = _applied(metric, pair, (len(pair.point),))
        if cell.outcome.streamed_scores and cell.outcome.windows["failed"]:
            status[:] = STATUSES.index("failed")  # perhaps in a window that is not stored
        failed, members = status == STATUSES.index("failed"), np.concatenate(self._benchmarks)
        scores = {m.name: np.where(failed, np.nan, v)[members] for m, v in by_series.items()}

        if spanning := [metric for metric in metrics if metric.spans_channels]:
            by_benchmark = [
                {} if failed[channels].any() else self._dataset_scores(cell, channels, spanning)
                for channels in self._benchmarks
            ]
            for metric in spanning:
                each = np.array([found.get(metric) for found in by_benchmark], float)
                scores[metric.name] = each.repeat([len(rows) for rows in self._benchmarks])
        return scores | {STATUS: status[members].astype(float)}

    def wrong_in_cache(self, cell: StoredCell) -> list[str]:
        """The cached columns that the forecasts do not bear out. Nothing is written."""
        cached = self._store.cached_scores(cell.key, self._stamp(cell), self._rows)
        metrics = [replace(m, name=key) for key in cached if (m := from_cache_key(key))]
        fresh = self.compute(cell, metrics) if cached else {}
        # Another processor may add the same numbers in another order.
        return [
            key
            for key, values in cached.items()
            if key not in fresh or not np.allclose(values, fresh[key], 1e-9, 0, equal_nan=True)
        ]

    def comparisons(self, cell: StoredCell) -> Iterator[tuple[slice, Comparison]]:
        """The point forecasts beside the truth, a few rows of the panel at a time."""
        for rows, answers in self._answers(cell, with_quantiles=False):
            yield rows, self._comparison(cell, answers, self._block_truth(rows))

    def _dataset_scores(
        self, cell: StoredCell, channels: NDArray[np.int64], metrics: list[Metric]
    ) -> dict[Metric, Any]:
        """TFB's metrics are means over windows, so they never need all the forecasts at once."""
        totals = dict(cell.outcome.streamed_scores)
        if keys := {m.title for m in metrics if m.cache_key in BY_WINDOW} - totals.keys():
            tally = Tally(self._task, channels, keys, stored_only=True)
            for answers in self._store.forecasts_by_origin(cell.key, self._task):
                tally.add(answers)
            totals |= tally.totals()
        scores: dict[Metric, Any] = {m: totals[m.title] for m in metrics if m.cache_key in totals}
        if others := [metric for metric in metrics if metric not in scores]:
            with_quantiles = bool(cell.outcome.quantile_levels) and any(m.quantiles for m in others)
            answers = self._store.forecasts(cell.key, self._task, with_quantiles)
            pair = self._comparison(cell, answers.of_series(channels), self._truth(channels))
            scores |= {metric: _applied(metric, pair, ()) for metric in others}
        return scores

    def _stamp(self, cell: StoredCell) -> str:
        """A file that has changed is read again, and so checked."""
        files = self._store.file_stamps(cell.key, self._task)
        return digest(_code_digest(), self._task.digest, cell.outcome.forecasts_sha256, files)

    def _answers(self, cell: StoredCell, with_quantiles: bool) -> Iterator[tuple[slice, Answers]]:
        with_quantiles = with_quantiles and bool(cell.outcome.quantile_levels)
        read = self._store.forecasts_by_series(cell.key, self._task, self._blocks, with_quantiles)
        return zip(self._blocks, read, strict=True)

    @cached_property
    def _benchmarks(self) -> list[NDArray[np.int64]]:
        """The rows of each benchmark's series in the panel."""
        position = {name: row for row, name in enumerate(self._task.panel.names)}
        groups = self._task.definition.benchmarks.values()
        return [np.array([position[name] for name in names]) for names in groups if names]

    @cached_property
    def _blocks(self) -> list[slice]:
        return series_blocks(self._task)

    def _block_truth(self, rows: slice) -> Truth:
        """The first few are kept for the task's other cells."""
        if rows.start in self._kept_truths:
            return self._kept_truths[rows.start]
        truth = self._truth(rows)
        if self._kept_bytes < _KEPT_TRUTH_BYTES:
            self._kept_truths[rows.start] = truth
            # It comes to hold two arrays like `actual`, and its series unless they are a view.
            self._kept_bytes += 2 * truth.actual.nbytes
            if truth.series.flags.owndata:
                self._kept_bytes += truth.series.nbytes
        return truth

    def _truth(self, rows: Rows) -> Truth:
        return Truth(*values_and_windows(self._task, rows), self._task.definition.season)

    def _comparison(self, cell: StoredCell, answers: Answers, truth: Truth) -> Comparison:
        task = self._task
        levels = tuple(cell.outcome.quantile_levels) or task.definition.for_model.quantile_levels
        given = as_scored(answers.quantiles, task) if answers.quantiles.size else None
        return Comparison(truth, as_scored(answers.point, task), given, levels)


def _applied(metric: Metric, pair: Comparison, shape: tuple[int, ...]) -> Values:
    with np.errstate(all="ignore"):
        scores = np.asarray(metric.score(pair), dtype=float)
    if scores.shape != shape:
        raise HarnessError(
            f"The metric {metric.name} returned the shape {scores.shape}. Return "
            + (f"one number for each series: {shape}." if shape else "one number.")
        )
    return scores


@cache
def _code_digest() -> str:
    return digest([file_digest(Path(__file__).parents[1] / name) for name in _SOURCES])
