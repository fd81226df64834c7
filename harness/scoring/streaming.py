"""TFB's metrics taken a few windows at a time."""

from collections.abc import Collection

import numpy as np

from harness.data.spans import Rows
from harness.results.forecasts import Answers, as_scored
from harness.scoring import channels
from harness.scoring.comparison import Comparison, Truth, Values, mean_where
from harness.scoring.metrics import TFB_FORMULAS
from harness.suites.blocks import values_and_windows
from harness.suites.task import Task

_BLOCK_VALUES = 1 << 17
# By each metric's cache key: its formula, and whether that takes z-scores.
BY_WINDOW = {
    key.format(name): (formula, standardised)
    for key, standardised in (("tfb_{}", False), ("{}_norm", True))
    for name, (formula, _) in TFB_FORMULAS.items()
}


class Tally:
    """Takes the answers at each origin, in order, and keeps only each window's scores.

    By default it takes all of a task's origins, series and metrics of that kind.
    """

    def __init__(
        self,
        task: Task,
        rows: Rows = slice(None),
        keys: Collection[str] = BY_WINDOW,
        stored_only: bool = False,
    ) -> None:
        values, windows = values_and_windows(task, rows)
        origins = windows.stored_origins if stored_only else windows.origins
        self._task, self._rows = task, rows
        self._truth = Truth(values, windows, task.definition.season, origins)
        self._block: list[Values] = []
        self._done = 0
        self._scores: dict[str, list[Values]] = {key: [] for key in keys}

    def add(self, answers: Answers) -> None:
        self._block.append(answers.point[self._rows])
        if len(self._block) * self._block[0].size >= _BLOCK_VALUES:
            self._score_block()

    def totals(self) -> dict[str, float | None]:
        """By the metric's cache key. None is undefined."""
        self._score_block()
        by_window = {name: np.concatenate(parts) for name, parts in self._scores.items()}
        means = {name: mean_where(scores, ~np.isnan(scores)) for name, scores in by_window.items()}
        return {name: None if np.isnan(mean) else float(mean) for name, mean in means.items()}

    def _score_block(self) -> None:
        if not self._block:
            return
        point = as_scored(np.stack(self._block, axis=1), self._task)
        first, self._done, self._block = self._done, self._done + len(self._block), []
        raw = Comparison(self._truth.part(slice(first, self._done)), point, None, ())
        with np.errstate(all="ignore"):
            for key, scores in self._scores.items():
                formula, standardised = BY_WINDOW[key]
                pair = raw.standardised if standardised else raw
                scores.append(channels.window_scores(pair, formula))
