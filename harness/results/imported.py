"""Scores that were computed elsewhere, and their form in the store."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

METRICS = ("mase", "rmsse", "mae", "rmse", "smape", "r2")


@dataclass(frozen=True, eq=False)
class Imported:
    """One entry on one config. `rows` has the columns benchmark, series, seed, status and METRICS.

    `folders` are where it came from, and `warning` says what is wrong with it.
    """

    entry: str
    config: str
    folders: list[str]
    params: dict[str, Any]
    rows: dict[str, NDArray[Any]]
    warning: str | None = None

    @property
    def label(self) -> str:
        return f"{self.entry} (imported)"

    @property
    def metrics(self) -> list[str]:
        return [name for name in METRICS if name in self.rows]

    def caveats(self, corpus: str | None) -> list[str]:
        """What stands beside the entry's name on a leaderboard."""
        return [f"wrong on {self.config}"] if self.warning else []

    def facts(self) -> dict[str, Any]:
        """Its provenance."""
        return {
            "config": self.config,
            "imported from": ", ".join(self.folders),
            "seeds": len(set(self.rows["seed"])),
            "parameters": self.params,
            "failed series": int((self.rows["status"] == "failed").sum()),
            "warning": self.warning,
        }


def entry_name(model: str, params: dict[str, Any], usual: dict[str, Any]) -> str:
    names = sorted((params.keys() | usual.keys()) - {"device"})
    changed = [f"{n}={params.get(n)}" for n in names if params.get(n) != usual.get(n)]
    return f"{model}[{','.join(changed)}]" if changed else model


def merged(oldest_first: list[Imported]) -> list[Imported]:
    """One for each entry and config, with the latest rows of each benchmark."""
    first_params: dict[tuple[str, str], dict[str, Any]] = {}
    latest: dict[tuple[str, str], Imported] = {}
    for item in oldest_first:
        # Named anew, since merged folders may each have begun with other parameters.
        model = item.entry.partition("[")[0]
        usual = first_params.setdefault((model, item.config), item.params)
        key = entry_name(model, item.params, usual), item.config
        latest[key] = replace(_over(latest[key], item) if key in latest else item, entry=key[0])
    return list(latest.values())


def _over(old: Imported, new: Imported) -> Imported:
    kept = ~np.isin(old.rows["benchmark"], list(set(new.rows["benchmark"])))
    if not kept.any():
        return new
    rows = {name: np.concatenate([old.rows[name][kept], new.rows[name]]) for name in new.rows}
    folders = sorted({*old.folders, *new.folders})
    return replace(new, rows=rows, folders=folders, warning=new.warning or old.warning)


def to_table(imports: Iterable[Imported]) -> pa.Table:
    tables, records = [], []
    for item in imports:
        count = len(item.rows["seed"])
        keys = {"model": [item.entry] * count, "config": [item.config] * count}
        tables.append(pa.table(keys | item.rows))
        records.append({f.name: getattr(item, f.name) for f in fields(item)} | {"rows": count})
    return pa.concat_tables(tables).replace_schema_metadata({"imports": json.dumps(records)})


def from_table(table: pa.Table) -> list[Imported]:
    names = "benchmark", "series", "seed", "status", *METRICS
    columns = {name: np.asarray(table[name]) for name in names}
    imports, start = [], 0
    for record in json.loads(table.schema.metadata[b"imports"]):
        rows = slice(start, start := start + record["rows"])
        imports.append(Imported(**record | {"rows": {n: c[rows] for n, c in columns.items()}}))
    return imports
