"""Every row that a suite's runs and imports have ever added to a folder, newest first."""

import numpy as np
import pandas as pd

from harness.results.imported import Imported
from harness.results.records import Planned, RunRecord
from harness.results.store import Store
from harness.suites.task import Task

_TEXTS = ("model", "config", "benchmark", "series", "source", "setup_digest", "entry_digest")


def all_rows(
    store: Store, newest_first: list[RunRecord], imports: list[Imported]
) -> tuple[pd.DataFrame, list[Planned | Imported]]:
    """The rows, and the list that their `source_id` points into.

    Beside the columns of `Results.rows`, they have those that the filters need: `age` (0 for the
    latest run), `task` (empty for an import), `setup_digest` and `entry_digest`.
    """
    ages: dict[Planned, int] = {}
    for age, run in enumerate(newest_first):
        for cell in run.cells:
            ages.setdefault(cell, age)
    parts = [_run_rows(store, ages)] if ages else []
    for number, item in enumerate(imports, len(ages)):
        parts.append(_imported_rows(item).assign(source_id=number, age=len(newest_first)))
    rows = pd.concat(parts, ignore_index=True)
    return rows.astype(dict.fromkeys([*_TEXTS, "task"], "category")), [*ages, *imports]


def _run_rows(store: Store, ages: dict[Planned, int]) -> pd.DataFrame:
    task_of = _latest_alike(store, [cell.task for cell in ages])
    numbers = {task: number for number, task in enumerate(dict.fromkeys(task_of.values()))}
    cells = pd.DataFrame(
        {
            "model": cell.entry,
            "seed": cell.seed,
            "reference": cell.reference,
            "source": "run",
            "source_id": number,
            "age": age,
            "task": numbers[task_of[cell.task]],
            "setup_digest": cell.setup_digest,
            "entry_digest": cell.entry_digest,
        }
        for number, (cell, age) in enumerate(ages.items())
    )
    members = pd.concat(_members(task).assign(task=number) for task, number in numbers.items())
    # Texts become categories first, or the merge would copy them for every row.
    cells, members = (
        part.astype({name: "category" for name in _TEXTS if name in part})
        for part in (cells, members)
    )
    rows = cells.merge(members, on="task", how="left")
    return rows.assign(task=pd.Categorical.from_codes(rows["task"], pd.Index(list(numbers))))


def _latest_alike(store: Store, newest_first: list[str]) -> dict[str, Task]:
    """Each task's latest twin. Its way of scoring, such as --clip, holds for older cells too."""
    latest: dict[object, Task] = {}
    twins = {}
    for digest in dict.fromkeys(newest_first):
        task = store.task(digest)
        same = task.definition.config, task.problem_digest, frozenset(task.definition.benchmarks)
        twins[digest] = latest.setdefault(same, task)
    return twins


def _members(task: Task) -> pd.DataFrame:
    groups = task.definition.benchmarks
    series = [name for names in groups.values() for name in names]
    return pd.DataFrame(
        {
            "config": task.definition.config,
            "benchmark": np.repeat(list(groups), [len(names) for names in groups.values()]),
            "series": series,
            "position": np.arange(len(series)),
        }
    )


def _imported_rows(item: Imported) -> pd.DataFrame:
    return pd.DataFrame(
        item.rows
        | {"model": item.entry, "config": item.config, "source": "imported", "reference": False}
        | {"position": np.arange(len(item.rows["seed"]))}
        | {"task": None, "setup_digest": "", "entry_digest": ""}
    )
