"""The results of one suite as one table: a row for each entry, config, series and seed."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.results.imported import Imported
from harness.results.store import Store
from harness.results.stored_cell import StoredCell
from harness.suites import in_suite_order
from harness.suites.rules import Group, Rules
from netts_protocol.forecasts import STATUSES

UNIT = ["config", "benchmark", "series"]
KEYS = ["model", *UNIT, "seed"]
# A row has its cell's status until it is scored, and then that of its worst window.
ROW_STATUSES = (*STATUSES, "done", "skipped", "unfinished")
Source = StoredCell | Imported


@dataclass(frozen=True, eq=False)
class Results:
    """The rows that count, and what a reader should know of them.

    `rows` has KEYS, `status`, `reference`, `source` ("run" or "imported") and a column for each
    metric that has been scored. A row came from `sources[source_id]`, whose row number `position`
    it is. `expected` counts the series of the complete benchmarks. `behaviours` label series.
    """

    store: Store
    suite: str
    rules: Rules
    rows: pd.DataFrame
    sources: dict[int, Source]
    expected: int
    behaviours: dict[str, set[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def cells(self) -> dict[int, StoredCell]:
        """The sources that have stored forecasts, or failed to make any."""
        return {n: source for n, source in self.sources.items() if isinstance(source, StoredCell)}

    @cached_property
    def rows_by_source(self) -> dict[int, NDArray[np.intp]]:
        """The places of each source's rows in the table."""
        return self.rows.groupby("source_id").indices  # type: ignore[return-value]

    @cached_property
    def configs(self) -> list[str]:
        return in_suite_order(self.rows["config"].unique(), self.suite)

    @cached_property
    def benchmarks(self) -> list[str]:
        return in_suite_order(self.rows["benchmark"].unique(), self.suite)

    @cached_property
    def present(self) -> int:
        """The series shown, counted in each config and benchmark."""
        return len(self.rows[UNIT].drop_duplicates())

    @property
    def partial(self) -> bool:
        return self.present < self.expected

    @cached_property
    def synthetic(self) -> bool:
        return any(cell.task.definition.synthetic for cell in self.cells.values())

    @property
    def joint(self) -> bool:
        """Whether each benchmark is one dataset, whose series are its channels."""
        return {cell.task.definition.channels > 1 for cell in self.cells.values()} == {True}

    @property
    def suite_metrics(self) -> list[str]:
        """The suite's own metrics, if it has any. The first is the one to rank by."""
        own = [cell.task.definition.metrics for cell in self.cells.values()]
        return own[0] if own and all(own) else []

    @property
    def borrowed(self) -> list[str]:
        """The entries with rows that did not run here."""
        return sorted(self.rows["model"][self.rows["source"] != "run"].unique())

    @property
    def imported_metrics(self) -> list[str]:
        """The metrics that the rows without forecasts came with."""
        imports = (source for source in self.sources.values() if isinstance(source, Imported))
        return list(dict.fromkeys(name for item in imports for name in item.metrics))

    def has(self, metric: str) -> NDArray[np.bool_]:
        """The rows that can have a metric. Without forecasts, they have those they came with."""
        having = [
            number
            for number, source in self.sources.items()
            if isinstance(source, StoredCell) or metric in source.metrics
        ]
        return self.rows["source_id"].isin(having).to_numpy()

    def without_references(self) -> "Results":
        rows = self.rows[~self.rows["reference"]].reset_index(drop=True)
        sources = {number: self.sources[number] for number in rows["source_id"].unique().tolist()}
        return replace(self, rows=rows, sources=sources)

    def behaviours_in_words(self, series: Iterable[str]) -> list[str]:
        labels = self.behaviours.items()
        return [" ".join(label for label, names in labels if name in names) for name in series]

    def panel_rows(self, source_id: int) -> dict[str, int]:
        """The series that count of a cell, and where each lies in its task's panel."""
        counted = set(self.rows["series"].iloc[self.rows_by_source[source_id]])
        names = self.cells[source_id].task.panel.names
        return {name: row for row, name in enumerate(names) if name in counted}


def listed(groups: Iterable[Group]) -> str:
    """Groups in words: each benchmark with its configs."""
    configs: dict[str, list[str]] = {}
    for config, benchmark in dict.fromkeys(groups):
        configs.setdefault(benchmark, []).append(config)
    return "; ".join(f"{name} ({', '.join(members)})" for name, members in configs.items())
