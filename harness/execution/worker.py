"""One job on a Dask worker, through the same function as on one machine."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from harness.errors import HarnessError
from harness.execution.cell import Site, Tally, run_job
from harness.execution.jobs import Allotment, Job
from harness.execution.limits import Limits
from harness.execution.plan import plan_cells
from harness.execution.selection import Selector
from harness.host import host_cores, visible_gpus
from harness.progress import Progress
from harness.results.records import Outcome, Planned
from harness.results.store import Store
from harness.runtimes.choice import Runtimes
from harness.runtimes.owner import clear_orphans
from harness.suites.task import Task


@dataclass(frozen=True)
class Order:
    """A job without its data. It is called off when the `lifeline` folder disappears."""

    results: Path
    cell: Planned
    rows: range
    runtime: str
    in_container: bool
    device: str
    limits: Limits
    new_tally: Callable[[Task], Tally]
    lifeline: Path

    @classmethod
    def of(cls, job: Job, site: Site, runtime: str, lifeline: Path) -> "Order":
        return cls(
            results=site.store.root.absolute(),
            cell=job.cell.record,
            rows=job.rows,
            # A worker may pick another engine, but a cell is isolated there only if it is here.
            runtime=runtime if job.cell.isolated else "process",
            in_container=job.cell.isolated,
            device=job.cell.device,
            limits=site.limits,
            new_tally=site.new_tally,
            lifeline=lifeline,
        )


@lru_cache(maxsize=1)
def _store(root: Path, task: str) -> Store:
    """Kept between jobs on one task, so that its data is read once."""
    if not root.is_dir():
        raise HarnessError(f"A worker cannot see {root}. Put --out on a file system they share.")
    return Store.open(root)


def carry_out(order: Order, cores: int | None, slots_by_host: dict[str, int]) -> Outcome:
    from distributed import get_worker

    worker, progress, planned = get_worker(), Progress(), order.cell
    store = _store(order.results, planned.task)
    clear_orphans()
    runtimes = Runtimes(order.runtime, progress)
    entry = Selector(runtimes, progress).from_recipe(planned.recipe)
    assert entry is not None
    entry = replace(entry, in_container=order.in_container, reference=planned.reference)
    (cell,) = plan_cells([(entry, store.task(planned.task))], 1, order.device, runtimes, progress)
    cell = replace(cell, seed=planned.seed)
    if cell.key != planned.key:
        raise HarnessError(
            f"The worker {worker.address} has another version of {planned.entry}, or lacks its "
            "weights. Install the same netts-harness everywhere, and see `harness prepare`."
        )
    gpus = visible_gpus() if order.device == "cuda" else []
    # A local cluster's workers are numbered, and all of them see every GPU.
    gpu = gpus[worker.name % len(gpus) if isinstance(worker.name, int) else 0] if gpus else None
    threads = cores or max(1, host_cores() // slots_by_host.get(worker.ip, 1))
    allotment = Allotment(threads, gpu, lambda: not order.lifeline.exists())
    site = Site(store, order.limits, order.new_tally, progress)
    return run_job(Job(cell, order.rows), allotment, site)
