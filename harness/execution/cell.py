"""Running one job of a cell and storing its outcome."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from harness.catalog.entries import Entry, OutsideImage, PythonObject
from harness.errors import CellFailure
from harness.execution.conversation import Conversation, Skipped
from harness.execution.jobs import Allotment, Job
from harness.execution.limits import Limits, Log, Watchdog
from harness.execution.plan import Cell
from harness.execution.requests import Requests
from harness.progress import Progress, printable
from harness.results.forecasts import Answers, ForecastWriter
from harness.results.records import Outcome
from harness.results.store import FORECASTS, LOG, Store
from harness.runtimes.runtime import Launch
from harness.suites.task import Task
from netts_protocol import Setup
from netts_protocol.forecasts import STATUSES
from netts_protocol.messages import Capabilities, from_known_keys


class Tally(Protocol):
    """Scores answers as they arrive, for a cell that has too many to store."""

    def add(self, answers: Answers) -> None: ...

    def totals(self) -> dict[str, float | None]: ...


@dataclass(frozen=True)
class Site:
    """What all the jobs of a run share."""

    store: Store
    limits: Limits
    new_tally: Callable[[Task], Tally]
    progress: Progress


class _OtherContext(CellFailure):
    """The entry was told the context of a model that trains and does not, or the reverse."""


def prepare(cell: Cell, progress: Progress) -> Path | None:
    """Fetch and build what a cell needs, and return the folder of its weights."""
    if cell.obstacle:
        raise cell.obstacle
    weights = cell.checkpoint.folder(progress) if cell.checkpoint else None
    cell.runtime.prepare(cell.entry.source)
    return weights


def run_job(job: Job, allotment: Allotment, site: Site) -> Outcome:
    """Raises only for faults of the machine. A fault of the entry is an outcome."""
    cell, store = job.cell, site.store
    if by_another_run := store.finished(cell.key) or store.finished(job.key):
        return by_another_run
    log = Log()
    outcome = Outcome(
        status="done",
        seed=cell.seed,
        source=cell.entry.source.digest,
        weights=str(cell.checkpoint) if cell.checkpoint else None,
        runtime=cell.runtime.name,
        device=cell.device,
        isolation=cell.runtime.isolation(),
    )
    with store.draft() as folder:
        try:
            attempt = partial(_forecast, job, allotment, outcome, folder / FORECASTS, log, site)
            try:
                outcome = attempt(_declares_fit(cell.entry))
            except _OtherContext:  # An image without a manifest says only in its hello.
                outcome = attempt(not _declares_fit(cell.entry))
        except Skipped as reason:
            outcome = replace(outcome, status="skipped", message=printable(str(reason)))
        except CellFailure as failure:
            outcome = replace(outcome, status="failed", message=printable(str(failure)))
        if outcome.status == "failed" and allotment.cancelled():
            raise CancelledError
        if outcome.status != "done":
            (folder / FORECASTS).unlink(missing_ok=True)
        (folder / LOG).write_text(printable(log.text()), "utf-8")
        return store.commit(job.key, folder, outcome)


def _forecast(
    job: Job,
    allotment: Allotment,
    outcome: Outcome,
    path: Path,
    log: Log,
    site: Site,
    trains: bool,
) -> Outcome:
    """The entry is told the context of a model that `trains`, or of one that does not."""
    cell, problem, limits = job.cell, job.task, site.limits
    progress = Progress(False) if cell.entry.reference else site.progress
    entry, runtime, definition = cell.entry, cell.runtime, problem.definition
    task = definition.for_training_model if trains else definition.for_model
    if entry.model and entry.model.weights and not cell.checkpoint:
        raise Skipped("none of its checkpoints suits this context and horizon")
    weights = prepare(cell, progress)

    threads = min(runtime.cores(), allotment.threads)
    memory = limits.memory(runtime.memory_bytes(), isinstance(entry.source, OutsideImage))
    launch = Launch(entry.source, weights, allotment.gpu, threads, memory, log.append)
    title, began = f"{job.title} ({runtime.name}, {cell.device})", time.perf_counter()
    with (
        progress.bar(title, len(problem.definition.windows.origins)) as advance,
        runtime.start(launch) as session,
        Watchdog(session, log, memory, allotment.cancelled) as watchdog,
    ):
        conversation = Conversation(session, watchdog, limits, problem)
        model = entry.model.name if entry.model else None
        setup = Setup(task, model, entry.params, session.weights, cell.seed, cell.device, threads)
        # Kept in place, so that a cell which fails later still has it.
        outcome.hello.update(conversation.greet(setup))
        start_seconds = time.perf_counter() - began
        capabilities = from_known_keys(Capabilities, outcome.hello["capabilities"])
        if capabilities.fit != trains and definition.windows.training_context:
            raise _OtherContext(
                "its hello changes its mind about `fit`", "Declare it the same for every context"
            )
        levels = task.quantile_levels if capabilities.quantiles else ()
        requests = Requests(problem, capabilities, outcome.hello["lookback"], _is_separable(entry))
        tally = site.new_tally(problem) if definition.windows.sampled else None
        counts = _record(conversation.forecasts(requests, levels), problem, path, tally, advance)
        conversation.stop()
    return replace(
        outcome,
        threads=threads,
        quantile_levels=list(levels),
        windows=counts,
        context_steps=conversation.context_steps,
        streamed_scores=tally.totals() if tally else {},
        start_seconds=start_seconds,
        fit_seconds=conversation.seconds["fit"],
        forecast_seconds=conversation.seconds["forecast"],
        peak_memory_bytes=watchdog.peak_memory,
    )


def _declares_fit(entry: Entry) -> bool:
    if isinstance(entry.source, PythonObject):
        return hasattr(entry.source.forecaster, "fit")
    return entry.model is not None and entry.model.capabilities.fit


def _is_separable(entry: Entry) -> bool:
    """Whether its manifest says that it treats each series on its own."""
    return entry.model is not None and bool(entry.model.shard_series)


def _record(
    forecasts: Iterator[Answers],
    task: Task,
    path: Path,
    tally: Tally | None,
    advance: Callable[[int], None],
) -> dict[str, int]:
    """Store the answers, and count each status."""
    windows, counts = task.definition.windows, np.zeros(len(STATUSES), int)
    stored = set(windows.stored_origins)
    with ForecastWriter(path, task) as writer:
        for origin, answers in zip(windows.origins, forecasts, strict=True):
            counts += np.bincount(answers.status[answers.status >= 0], minlength=len(STATUSES))
            if origin in stored:
                writer.append(answers.last_steps(len(windows.steps)))
            if tally:
                tally.add(answers)
            advance(1)
    return dict(zip(STATUSES, counts.tolist(), strict=True))
