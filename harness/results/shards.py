"""A cell that is run a few series at a time. Each shard is stored as a cell until all are in."""

import shutil
from collections import Counter
from dataclasses import replace

import numpy as np

from harness.claims import exclusive
from harness.hashing import digest
from harness.results.forecasts import Answers, ForecastWriter, read_by_origin
from harness.results.records import Outcome, Planned
from harness.results.store import FORECASTS, LOG, Store


def shard_rows(series: int, size: int | None) -> list[range]:
    """As few shards of at most `size` series as will do, evenly filled."""
    count = -(-series // size) if size else 1
    return [range(series * n // count, series * (n + 1) // count) for n in range(count)]


def shard_key(key: str, rows: range) -> str:
    return digest(key, rows.start, rows.stop)


def shard_sizes(store: Store, cell: Planned) -> dict[str, int]:
    """The count of series under each shard's key. A cell that is not cut is its only shard."""
    parts = shard_rows(len(store.task(cell.task).panel.names), cell.shard_series)
    return {shard_key(cell.key, rows) if len(parts) > 1 else cell.key: len(rows) for rows in parts}


def settled_outcome(store: Store, cell: Planned) -> Outcome | None:
    """A cell's outcome, joining its shards first if all have ended."""
    if not cell.shard_series or store.finished(cell.key):
        return store.outcome(cell.key)
    shards = shard_sizes(store, cell)
    outcomes = {key: outcome for key in shards if (outcome := store.outcome(key))}
    stored = store.outcome(cell.key)
    if len(outcomes) < len(shards) or stored in outcomes.values():
        return stored
    with store.draft() as folder, exclusive(store.root / ".drafts" / "joining"):
        if finished := store.finished(cell.key):  # another run was first
            return finished
        stopped = next((key for key in shards if outcomes[key].status != "done"), None)
        logs = (
            (store.cell_folder(k) / LOG).read_bytes() for k in ([stopped] if stopped else shards)
        )
        (folder / LOG).write_bytes(b"".join(logs))
        if stopped:  # the finished shards stay, for the next try
            return store.commit(cell.key, folder, outcomes[stopped])
        for key in outcomes:  # the joined cell's hash vouches for them
            store.check_forecasts(key)
        with ForecastWriter(folder / FORECASTS, store.task(cell.task)) as writer:
            _join_forecasts(store, shards, writer)
        joined = store.commit(cell.key, folder, _sum(list(outcomes.values())))
        for key in shards:
            shutil.rmtree(store.cell_folder(key))
        return joined


def _join_forecasts(store: Store, shards: dict[str, int], writer: ForecastWriter) -> None:
    readers = [read_by_origin(store.cell_folder(k) / FORECASTS, n) for k, n in shards.items()]
    for parts in zip(*readers, strict=True):
        arrays = zip(*((part.status, part.point, part.quantiles) for part in parts), strict=True)
        writer.append(Answers(*map(np.concatenate, arrays)))


def _sum(outcomes: list[Outcome]) -> Outcome:
    windows: Counter[str] = Counter()
    for outcome in outcomes:
        windows.update(outcome.windows)
    steps = [count for outcome in outcomes for count in outcome.context_steps]
    return replace(
        outcomes[0],
        context_steps=[min(steps), max(steps)] if steps else [],
        windows=dict(windows),
        threads=max(outcome.threads for outcome in outcomes),
        start_seconds=sum(outcome.start_seconds for outcome in outcomes),
        fit_seconds=sum(outcome.fit_seconds for outcome in outcomes),
        forecast_seconds=sum(outcome.forecast_seconds for outcome in outcomes),
        peak_memory_bytes=max(outcome.peak_memory_bytes for outcome in outcomes),
    )
