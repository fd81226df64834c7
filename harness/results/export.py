"""Stored forecasts beside the truth, as long tables: a row for each series and step."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from harness.choices import Names, choose_whole
from harness.errors import HarnessError
from harness.results.forecasts import NOT_ASKED, as_scored
from harness.results.stored_cell import StoredCell
from harness.results.table import Results
from netts_protocol.contexts import TIME
from netts_protocol.forecasts import STATUSES

_TABLE_ROWS = 1 << 19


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
            yield from self._cell_tables(cell, np.array(rows), levels)

    def _cell_tables(
        self, cell: StoredCell, rows: NDArray[np.int64], levels: list[float]
    ) -> Iterator[pa.Table]:
        task, given = cell.task, cell.outcome.quantile_levels
        windows, panel = task.definition.windows, task.panel
        answers = self.results.store.forecasts(cell.key, task, with_quantiles=bool(given))
        origins, lead = np.array(windows.stored_origins), windows.steps.start
        inside = origins[:, None] + np.array(windows.steps) < windows.end
        for part in np.array_split(
            rows, min(len(rows), 1 + len(rows) * inside.size // _TABLE_ROWS)
        ):
            member, window, step = np.nonzero((answers.status[part, :, None] != NOT_ASKED) & inside)
            row, origin = part[member], origins[window]
            numbers = {
                "actual": panel.values[row, origin + lead + step],
                "forecast": as_scored(answers.point[row, window, step], task),
            }
            for level in levels:
                numbers[f"q{level:g}"] = (
                    as_scored(answers.quantiles[row, window, given.index(level), step], task)
                    if level in given
                    else np.full(len(row), np.nan)
                )
            yield pa.table(
                {
                    "model": pa.repeat(cell.entry, len(row)),
                    "config": pa.repeat(task.definition.config, len(row)),
                    "series": pa.array(panel.names).take(row),
                    "seed": pa.repeat(cell.planned.seed, len(row)),
                    "origin": pa.array(panel.times[origin], TIME),
                    "step": lead + step + 1,
                    "time": pa.array(panel.times[origin + lead + step], TIME),
                    "status": pa.array(STATUSES).take(answers.status[row, window]),
                    **{name: pa.array(v, from_pandas=True) for name, v in numbers.items()},
                    "partial": pa.repeat(self.results.partial, len(row)),
                    "synthetic": pa.repeat(self.results.synthetic, len(row)),
                }
            )
