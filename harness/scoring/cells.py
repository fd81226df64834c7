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

from harness.errors import HarnessError
from harness.hashing import digest, file_digest
from harness.results.forecasts import Answers, as_scored
from harness.results.store import Store
from harness.results.stored_cell import StoredCell
from harness.scoring.comparison import Comparison, Truth, Values
from harness.scoring.metrics import Metric, from_cache_key
from harness.suites.task import Task
from netts_protocol.forecasts import STATUSES

# Series are scored a few at a time, which keeps the working set in the processor's cache.
_CHUNK_VALUES = 1 << 16
# The code that shapes a score.
_SOURCES = (
    *(f"scoring/{name}.py" for name in ("cells", "channels", "comparison", "formulas", "metrics")),
    *("results/forecasts.py", "suites/task.py", "suites/windows.py"),
)
STATUS = "status"


class Scorer:
    """Scores the cells of one task, which share all that follows from the truth."""

    def __init__(self, store: Store, task: Task) -> None:
        self._store, self._task = store, task
        self._rows = sum(map(len, task.definition.benchmarks.values()))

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
        answers = self._answers(cell, any(metric.quantiles for metric in metrics))
        status = answers.status.max(axis=1, initial=0)
        streamed = cell.outcome.streamed_scores
        if streamed and cell.outcome.windows["failed"]:  # perhaps in a window that is not stored
            status[:] = STATUSES.index("failed")
        failed, members = status == STATUSES.index("failed"), np.concatenate(self._benchmarks)
        by_series = {m: np.empty(len(status)) for m in metrics if not m.spans_channels}
        for rows, truth in self._chunks if by_series else ():
            pair = self._comparison(cell, answers, rows, truth)
            for metric, values in by_series.items():
                values[rows] = _applied(metric, pair, (len(truth.series),))
        scores = {m.name: np.where(failed, np.nan, v)[members] for m, v in by_series.items()}

        by_benchmark: dict[Metric, list[Values]] = {m: [] for m in metrics if m.spans_channels}
        for channels in self._benchmarks if by_benchmark else ():
            pair = self._comparison(cell, answers, channels, self._truth(channels))
            for metric, parts in by_benchmark.items():
                score: Any = np.nan
                if not failed[channels].any():
                    known = metric.cache_key in streamed
                    score = streamed[metric.title] if known else _applied(metric, pair, ())
                parts.append(np.full(len(channels), score, float))
        scores |= {metric.name: np.concatenate(parts) for metric, parts in by_benchmark.items()}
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

    def comparisons(self, cell: StoredCell) -> Iterator[Comparison]:
        """The point forecasts beside the truth, a few series at a time."""
        answers = self._answers(cell, False)
        return (self._comparison(cell, answers, *chunk) for chunk in self._chunks)

    def _stamp(self, cell: StoredCell) -> str:
        """A file that has changed is read again, and so checked."""
        files = self._store.file_stamps(cell.key, self._task)
        return digest(_code_digest(), self._task.digest, cell.outcome.forecasts_sha256, files)

    def _answers(self, cell: StoredCell, with_quantiles: bool) -> Answers:
        with_quantiles = with_quantiles and bool(cell.outcome.quantile_levels)
        return self._store.forecasts(cell.key, self._task, with_quantiles)

    @cached_property
    def _benchmarks(self) -> list[NDArray[np.int64]]:
        """The rows of each benchmark's series in the panel."""
        position = {name: row for row, name in enumerate(self._task.panel.names)}
        groups = self._task.definition.benchmarks.values()
        return [np.array([position[name] for name in names]) for names in groups if names]

    @cached_property
    def _chunks(self) -> list[tuple[slice, Truth]]:
        windows = self._task.definition.windows
        size = max(1, _CHUNK_VALUES // (len(windows.stored_origins) * len(windows.steps)))
        slices = (slice(at, at + size) for at in range(0, len(self._task.panel.names), size))
        return [(rows, self._truth(rows)) for rows in slices]

    def _truth(self, rows: slice | NDArray[np.int64]) -> Truth:
        definition = self._task.definition
        return Truth(self._task.panel.values[rows], definition.windows, definition.season)

    def _comparison(
        self, cell: StoredCell, answers: Answers, rows: slice | NDArray[np.int64], truth: Truth
    ) -> Comparison:
        definition = self._task.definition
        point = as_scored(answers.point[rows], self._task)
        levels = tuple(cell.outcome.quantile_levels) or definition.for_model.quantile_levels
        given = as_scored(answers.quantiles[rows], self._task) if answers.quantiles.size else None
        return Comparison(truth, point, given, levels)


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
