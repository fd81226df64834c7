"""Whether a results folder is as the harness wrote it."""

from collections.abc import Container, Iterator

from harness.checking.findings import Finding
from harness.errors import HarnessError
from harness.execution.plan import cell_key
from harness.results.records import Outcome, Planned, RunRecord
from harness.results.shards import shard_sizes
from harness.results.store import FORECASTS, Store
from harness.results.stored_cell import StoredCell
from harness.scoring.cells import Scorer
from harness.suites.task import Task

CHECK = "hashes and scores"


def check_cells(store: Store) -> Iterator[tuple[Planned, Finding]]:
    """A finding for each cell of every run, current or not."""
    runs = store.runs()
    cells = dict.fromkeys(cell for run in runs for cell in run.cells)
    scorers: dict[Task, Scorer] = {}
    damaged: dict[str, str] = {}
    for digest in {cell.task for cell in cells}:
        try:
            scorers[store.task(digest)] = Scorer(store, store.task(digest))
        except HarnessError as error:
            damaged[digest] = str(error)
    awaited = _awaited(store, runs, damaged)
    for cell in cells:
        try:
            if cell.task in damaged:
                yield cell, Finding(CHECK, "fail", damaged[cell.task])
            elif store.cell_folder(cell.key).exists():
                yield cell, _finding(store, cell, scorers)
            elif shards := _all_shards(store, cell):
                yield cell, _sound(cell, shards)
            elif cell in awaited:
                detail = "It was planned, but is missing or not finished. Repeat the run."
                yield cell, Finding(CHECK, "fail", detail)
        except (HarnessError, OSError) as error:
            yield cell, Finding(CHECK, "fail", str(error))


def config_of(store: Store, cell: Planned) -> str:
    try:
        return store.task(cell.task).definition.config
    except HarnessError:
        return "?"


def _awaited(store: Store, runs: list[RunRecord], damaged: Container[str]) -> set[Planned]:
    """The cells of each entry's latest run on each config. Older runs may have been given up."""
    rows = [
        (run, cell, (run.suite, cell.entry, config_of(store, cell)))
        for run in runs
        for cell in run.cells
        if cell.task not in damaged
    ]
    latest = {row: run for run, _, row in rows}
    return {cell for run, cell, row in rows if latest[row] is run}


def _all_shards(store: Store, cell: Planned) -> list[Outcome]:
    """The outcomes of a cell's shards if all have ended, else none. Raises if one is damaged."""
    outcomes = {key: store.outcome(key) for key in shard_sizes(store, cell)}
    ended = {key: outcome for key, outcome in outcomes.items() if outcome}
    for key, outcome in ended.items():
        if outcome.status == "done":
            store.check_forecasts(key)
    return list(ended.values()) if len(ended) == len(outcomes) else []


def _finding(store: Store, cell: Planned, scorers: dict[Task, Scorer]) -> Finding:
    folder, outcome = store.cell_folder(cell.key), store.outcome(cell.key)
    task, redo = store.task(cell.task), f"Delete {folder} and repeat the run."
    if cell_key(cell.setup_digest, task, cell.seed) != cell.key:
        return Finding(CHECK, "fail", "A run's record gives it another setup or seed than its key.")
    if outcome is None or outcome.seed != cell.seed:
        return Finding(CHECK, "fail", f"Its record is missing or another cell's. {redo}")
    if outcome.status != "done":
        if (folder / FORECASTS).exists():
            return Finding(CHECK, "fail", f"It has forecasts but is not done. {redo}")
        return _sound(cell, [outcome])
    store.check_forecasts(cell.key)
    # Scores may be cached under a later task with the same windows.
    alike = (s for other, s in scorers.items() if other.problem_digest == task.problem_digest)
    stored = StoredCell(cell, outcome, task)
    if wrong := [name for scorer in alike for name in scorer.wrong_in_cache(stored)]:
        return Finding(
            CHECK,
            "fail",
            f"Its stored scores ({', '.join(wrong)}) do not follow from its forecasts. "
            f"Delete {store.root / 'scores'} to have them computed again.",
        )
    return _sound(cell, [outcome])


def _sound(cell: Planned, outcomes: list[Outcome]) -> Finding:
    """The finding for an undamaged cell, which passes only if it has forecasts to check."""
    stopped = [outcome.status for outcome in outcomes if outcome.status != "done"]
    if stopped:
        return Finding(CHECK, "skip", f"It has no forecasts: its status is {stopped[0]}.")
    if all(outcome.failed_every_window for outcome in outcomes):
        return Finding(CHECK, "skip", "It has no forecasts: every window failed.")
    if not (cell.built_in or all(outcome.isolated for outcome in outcomes)):
        return Finding(CHECK, "pass", "It was not isolated, so it could have read its answers.")
    return Finding(CHECK, "pass")
