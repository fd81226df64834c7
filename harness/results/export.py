"""Stored forecasts beside the truth, as long tables: a row for each series and step."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from harness.choices import Names, choose_whole
from harness.errors import HarnessError
from harness.results.forecasts import NOT_ASKED, Answers, as_scored
from harness.results.stored_cell import StoredCell
from harness.results.table import Results
from harness.suites.blocks import series_blocks
from netts_protocol.contexts import TIME
from netts_protocol.forecasts import STATUSES


@dataclass(frozen=True)
class Export:
    """`rows` has the positions of the chosen series in each chosen cell."""

    results: Results
    rows: dict[StoredCell, list[int]]

    @classmethod
    def choose(cls, results: Results, models: Names, series: Names) -> "Export":
        """A reference line is exported only if `models` names it."""
        done = {n: cell for n, cell in results.cells.items() if cell.outcome.status == "done"}
        if not done:
            raise HarnessError(
                f"{results.store.root} holds no forecasts: imported and failed results have none."
            )
        named = choose_whole("model with forecasts", models, [c.entry for c in done.values()])
        wanted = set(choose_whole("series", series, list(results.rows["series"].unique())))
        rows = {}
        for number, cell in done.items():
            counted = results.panel_rows(number).items()
            members = [row for name, row in counted if name in wanted or not wanted]
            if members and (cell.entry in named if named else not cell.reference):
                rows[cell] = members
        if not rows:
            raise HarnessError("No stored forecast matches that choice of models and series.")
        return cls(results, rows)

    @property
    def most_rows(self) -> int:
        sizes = ((r.task.definition.windows, len(rows)) for r, rows in self.rows.items())
        return sum(
            count * len(windows.stored_origins) * len(windows.steps) for windows, count in sizes
        )

    def tables(self) -> Iterator[pa.Table]:
        """All of one schema. A value that is missing, or was not forecast, is null."""
        levels = sorted({level for r in self.rows for level in r.outcome.quantile_levels})
        for cell, rows in self.rows.items():
            yield from self._cell_tables(cell, np.sort(rows), levels)

    def _cell_tables(
        self, cell: StoredCell, rows: NDArray[np.int64], levels: list[float]
    ) -> Iterator[pa.Table]:
        blocks = [block for block in series_blocks(cell.task) if _within(rows, block).size]
        with_quantiles = bool(cell.outcome.quantile_levels)
        read = self.results.store.forecasts_by_series(cell.key, cell.task, blocks, with_quantiles)
        for block, answers in zip(blocks, read, strict=True):
            chosen = _within(rows, block)
            yield self._table(cell, chosen, answers.of_series(chosen - block.start), levels)

    def _table(
        self, cell: StoredCell, rows: NDArray[np.int64], answers: Answers, levels: list[float]
    ) -> pa.Table:
        task, given = cell.task, cell.outcome.quantile_levels
        windows, panel = task.definition.windows, task.panel
        # Steps count from the first origin here.
        first, lead = windows.stored_origins[0], windows.steps.start
        origins = np.array(windows.stored_origins) - first
        actual = panel.cut(rows, first, windows.end)
        times = np.broadcast_to(task.times(rows, first, windows.end), actual.shape)
        inside = origins[:, None] + np.array(windows.steps) < windows.end - first
        member, window, step = np.nonzero((answers.status[:, :, None] != NOT_ASKED) & inside)
        origin, count = origins[window], len(member)
        numbers = {
            "actual": actual[member, origin + lead + step],
            "forecast": as_scored(answers.point[member, window, step], task),
        }
        for level in levels:
            numbers[f"q{level:g}"] = (
                as_scored(answers.quantiles[member, window, given.index(level), step], task)
                if level in given
                else np.full(count, np.nan)
            )
        return pa.table(
            {
                "model": pa.repeat(cell.entry, count),
                "config": pa.repeat(task.definition.config, count),
                "series": pa.array([panel.names[row] for row in rows]).take(member),
                "seed": pa.repeat(cell.planned.seed, count),
                "origin": pa.array(times[member, origin], TIME),
                "step": lead + step + 1,
                "time": pa.array(times[member, origin + lead + step], TIME),
                "status": pa.array(STATUSES).take(answers.status[member, window]),
                **{name: pa.array(v, from_pandas=True) for name, v in numbers.items()},
                "partial": pa.repeat(self.results.partial, count),
                "synthetic": pa.repeat(self.results.synthetic, count),
            }
        )


def _within(rows: NDArray[np.int64], block: slice) -> NDArray[np.int64]:
    """Those of the sorted rows that lie in a block."""
    return rows[slice(*np.searchsorted(rows, [block.start, block.stop]))]
