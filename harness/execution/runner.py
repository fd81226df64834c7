"""Running what a plan still lacks."""

from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace

from harness.errors import CellFailure
from harness.execution.cell import prepare
from harness.execution.jobs import Job, jobs_of
from harness.execution.plan import Cell
from harness.progress import Progress
from harness.results.records import Outcome
from harness.results.shards import settled_outcome
from harness.results.store import LOG, Store
from harness.runtimes.owner import clear_orphans
from harness.suites.task import Task

EVERY_WINDOW_FAILED = "it gave every window the status failed. Fix the model; see its log."
Executor = Callable[[list[Job]], Generator[tuple[Job, Outcome], None, None]]


def pending_jobs(cells: list[Cell], store: Store, share: tuple[int, int]) -> dict[Cell, list[Job]]:
    """The unfinished jobs of each cell that has any in this share of the plan.

    Jobs are dealt out before looking at the store, so that every share sees the same deal.
    """
    number, count = share
    mine = [job for cell in cells for job in jobs_of(cell)][number - 1 :: count]
    pending: dict[Cell, list[Job]] = {job.cell: [] for job in mine}
    unfinished = {cell for cell in pending if not is_done(cell, store)}
    for job in mine:
        if job.cell in unfinished and (job.is_whole or not _is_sound(job.key, store)):
            pending[job.cell].append(job)
    return pending


def is_done(cell: Cell, store: Store) -> bool:
    """Whether the store can answer a cell: it is undamaged, and not a failure."""
    outcome = _is_sound(cell.key, store) and store.finished(cell.key)
    return bool(outcome and not outcome.failed_every_window)


def _is_sound(key: str, store: Store) -> bool:
    return not store.is_damaged(key) and store.finished(key) is not None


def _clear_unusable(pending: dict[Cell, list[Job]], store: Store, progress: Progress) -> None:
    """Remove what would otherwise pass for done, from the cells that are about to run."""
    for cell, jobs in pending.items():
        for key in dict.fromkeys([cell.key, *(job.key for job in jobs)]):
            if store.is_damaged(key):
                progress.note(f"{cell.title}: {store.cell_folder(key)} is damaged, and runs again.")
                store.discard(key)
        if jobs and store.finished(cell.key) and not is_done(cell, store):
            store.discard(cell.key)


def run_jobs(
    pending: dict[Cell, list[Job]], store: Store, execute: Executor, progress: Progress
) -> dict[Cell, Outcome | None]:
    """Each cell's outcome, which is None while other shares still hold shards of it."""
    if orphans := clear_orphans():
        progress.note(f"Cleared {orphans} orphaned entries of a run that was killed.")
    _clear_unusable(pending, store, progress)
    outcomes = {c: settled_outcome(store, c.record) for c, jobs in pending.items() if not jobs}
    if outcomes:
        progress.note(f"{len(outcomes)} of {len(pending)} cells are done already.")
    originals = {job: cell for cell, jobs in _prepared(pending, progress).items() for job in jobs}
    if not originals:
        return outcomes
    left = Counter(originals.values())
    with closing(execute(list(originals))) as ended, progress.bar(None, len(originals)) as advance:
        for job, outcome in ended:
            advance(1)
            cell = originals[job]
            if outcome.status != "done" or not cell.entry.reference:
                progress.note(f"{job.title}: {_summary(outcome, job.task)}")
            left[cell] -= 1
            if outcome.status == "failed" or (job.is_whole and outcome.failed_every_window):
                progress.note(f"  Its log: {store.cell_folder(job.key) / LOG}")
                outcomes[cell] = outcome
            if not left[cell]:
                outcomes[cell] = settled_outcome(store, cell.record) or outcomes.get(cell)
    return outcomes


def _prepared(pending: dict[Cell, list[Job]], progress: Progress) -> dict[Cell, list[Job]]:
    """Fetch and build once for all jobs. One that lacks something carries the reason."""
    obstacles: dict[tuple[object, ...], CellFailure | None] = {}
    prepared = {}
    for cell, jobs in pending.items():
        needs = cell.entry.source.digest, cell.runtime.name, cell.checkpoint
        if jobs and needs not in obstacles:
            try:
                prepare(cell, progress)
                obstacles[needs] = None
            except CellFailure as failure:
                obstacles[needs] = failure
        blocked = replace(cell, obstacle=obstacles[needs]) if obstacles.get(needs) else cell
        prepared[cell] = [replace(job, cell=blocked) for job in jobs]
    return prepared


def _summary(outcome: Outcome, task: Task) -> str:
    if outcome.status != "done":
        return f"{outcome.status}: {outcome.message}"
    if outcome.failed_every_window:
        return f"failed: {EVERY_WINDOW_FAILED}"
    troubles = "".join(
        f"; {count} of {sum(outcome.windows.values())} windows have the status {status}"
        for status, count in outcome.windows.items()
        if count and status != "ok"
    )
    return f"done in {outcome.seconds:.1f} s{_other_context(outcome, task)}{troubles}"


def _other_context(outcome: Outcome, task: Task) -> str:
    """The steps that the model got, unless it got what the task offers, or all if that is less."""
    windows, steps = task.definition.windows, outcome.context_steps
    if not steps:
        return ""
    history = windows.origins[-1] - int(task.panel.extents[0].min())
    offered = windows.context or min(history, task.definition.usual_lookback or history)
    if steps[1] == offered:
        return ""
    counts = " to ".join(f"{count:,}" for count in dict.fromkeys(steps))
    return f" from {counts} {'step' if steps[1] == 1 else 'steps'} of context"
