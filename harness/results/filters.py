"""What counts: named filters on the table of results. Each takes rows, newest first."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.catalog.entries import FLOORS, NOT_ISOLATED
from harness.choices import Names, choose_whole
from harness.data.panel import Panel
from harness.errors import HarnessError
from harness.results.table import KEYS, UNIT
from harness.suites import SEARCH_SUFFIX
from harness.suites.task import Task

_ENTRY_ON_UNIT = ["model", "source", *UNIT]
_GROUP = ["config", "benchmark"]


def among(rows: pd.DataFrame, others: pd.DataFrame, columns: list[str]) -> NDArray[np.bool_]:
    """Which rows have the same values in these columns as any of the others."""
    found = rows[columns].merge(others[columns].drop_duplicates(), how="left", indicator=True)
    return (found["_merge"] == "both").to_numpy()


def tasks_of(rows: pd.DataFrame) -> list[Task]:
    return list(rows["task"].dropna().unique())


def with_standing(rows: pd.DataFrame) -> pd.DataFrame:
    """An entry that any run named is ranked on all its cells, also where it was only added as a
    reference line, unless it would displace imported scores there."""
    was_run = rows["source"] == "run"
    named = rows[was_run & ~rows["reference"]]
    on_config = ["model", "config"]
    displaces = among(rows, rows[~was_run], on_config) & ~among(rows, named, on_config)
    return rows.assign(
        reference=was_run & (~rows["model"].isin(named["model"].unique()) | displaces)
    )


def on_latest_data(rows: pd.DataFrame) -> pd.DataFrame:
    """The cells with their config's latest windows, and the latest values of every series."""
    shapes: dict[str, object] = {}
    holders: dict[object, dict[str, Panel]] = defaultdict(dict)
    outdated = []
    for task in tasks_of(rows):
        definition, panel = task.definition, task.panel
        names = [name for group in definition.benchmarks.values() for name in group]
        # A series is the same in all configs of its resolution, unless a search cut it short.
        is_cut = definition.suite.endswith(SEARCH_SUFFIX)
        holder = holders[definition.config if is_cut else definition.step_seconds]
        latest = [(name, holder.setdefault(name, panel)) for name in names]
        shape = (
            replace(definition, benchmarks={}, expected={}, traits={}, absent={}, behaviours={}),
            set(names) if definition.channels > 1 else None,
        )
        if shapes.setdefault(definition.config, shape) != shape or not all(
            # Equal panels spare reading their values.
            other.digest == panel.digest or other.series_digests[n] == panel.series_digests[n]
            for n, other in latest
        ):
            outdated.append(task)
    return rows[~rows["task"].isin(outdated)]


def of_latest_entry(rows: pd.DataFrame) -> pd.DataFrame:
    """The cells of each entry's latest code, parameters and checkpoint."""
    digests = rows["entry_digest"].mask(rows["reference"])
    latest = digests.groupby([rows["model"], rows["source"]], observed=True).transform("first")
    kept = rows[rows["reference"] | (rows["entry_digest"] == latest)]
    if len(kept) == len(rows):
        return rows
    # Reference lines alone must not keep a config in the table, which every entry would then lack.
    return kept[among(kept, kept[~kept["reference"]], UNIT)]


def latest_on_each_series(rows: pd.DataFrame) -> pd.DataFrame:
    """The latest cell of an entry on a series decides its setup there, such as its device. Each
    seed with that setup counts once."""
    latest = rows.groupby(_ENTRY_ON_UNIT, observed=True)["setup_digest"].transform("first")
    return rows[rows["setup_digest"] == latest].drop_duplicates([*_ENTRY_ON_UNIT, "seed"])


def of_finished_seeds(rows: pd.DataFrame) -> pd.DataFrame:
    """An entry's seeds wait for an unfinished one, unless a later run no longer asks for it."""
    unfinished = rows["status"] == "unfinished"
    if not unfinished.any():
        return rows
    latest = rows.groupby(_ENTRY_ON_UNIT, observed=True)["age"].transform("min")
    awaited = rows[unfinished & (rows["age"] == latest)]
    return rows[~unfinished & ~among(rows, awaited, _ENTRY_ON_UNIT)]


def choose_entries(names: Names, known: list[str], everything: list[str]) -> list[str]:
    """The named entries. A Python forecaster also goes by the name that it was given."""
    full = {name.replace(NOT_ISOLATED, ""): name for name in known} | {name: name for name in known}
    return [full[name] for name in choose_whole("model", names, list(full), everything)]


def of_chosen_entries(rows: pd.DataFrame, models: Names, without: Names) -> pd.DataFrame:
    """The entries that the user chose, on the series that those have.

    A trivial forecast that is not chosen stays as a reference line, so that skill keeps its
    baseline. A reference line is ranked if `models` names it, and goes if `without` does.
    """
    known, entries = list(rows["model"].unique()), list(rows["model"][~rows["reference"]].unique())
    wanted, unwanted = (choose_entries(names, known, entries) for names in (models, without))
    if not (wanted or unwanted):
        return rows
    chosen = [name for name in wanted or entries if name not in unwanted]
    if not chosen:
        raise HarnessError("--without leaves no entry. Name fewer.")
    lines = [name for name in FLOORS if name in entries or name not in unwanted]
    rows = rows[rows["model"].isin([*chosen, *lines])]
    stays_reference = rows["reference"] & rows["model"].isin(entries)
    rows = rows.assign(reference=~rows["model"].isin(chosen) | stays_reference)
    rows = rows.drop_duplicates([*KEYS, "reference"])
    return rows[among(rows, rows[~rows["reference"]], UNIT)]


def beside_runs(rows: pd.DataFrame) -> pd.DataFrame:
    """Where entries ran here, imported scores count only on their series, and a run of an entry
    replaces its imported scores on that config and benchmark."""
    was_run = rows["source"] == "run"
    if was_run.all() or not was_run.any():
        return rows
    entries = rows[was_run & ~rows["reference"]]
    if entries.empty:
        return rows[~was_run | among(rows, rows[~was_run], UNIT)]
    replaced = among(rows, entries, ["model", *_GROUP])
    return rows[was_run | (among(rows, rows[was_run], UNIT) & ~replaced)]


def shared_with_imports(rows: pd.DataFrame) -> pd.DataFrame:
    """Where a benchmark has imported scores, the series that they all lack count for nobody."""
    imported = rows[rows["source"] != "run"]
    if imported.empty:
        return rows
    return rows[among(rows, imported, UNIT) | ~among(rows, imported, _GROUP)]
