"""Dask workers as Slurm or PBS jobs, from a short config file."""

import inspect
import re
import shutil
import subprocess
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import paths
from harness.errors import HarnessError

# The command that submits a job, then the one that lists the waiting and running jobs.
QUEUES = {
    "slurm": ["sbatch", "squeue", "--me", "--noheader", "--format=%A"],
    "pbs": ["qsub", "qstat"],
}
_REQUIRED = {"jobs": int, "cores": int, "memory_gib": int, "walltime": str}


@dataclass(frozen=True)
class Queue:
    """Up to `jobs` workers of one kind. `more` goes to dask-jobqueue as it is."""

    system: str
    gpu: bool
    jobs: int
    cores: int
    memory_gib: int
    more: dict[str, Any]

    @property
    def job_class(self) -> Any:
        from dask_jobqueue.pbs import PBSJob
        from dask_jobqueue.slurm import SLURMJob

        return SLURMJob if self.system == "slurm" else PBSJob

    @property
    def options(self) -> dict[str, Any]:
        """A worker has one thread, so that it runs one job, on all the cores that it asked for."""
        options = {"cores": 1, "processes": 1, "memory": f"{self.memory_gib}GiB"}
        options |= {"job_name": "netts-harness", **self.more}
        if self.system == "slurm":
            options["job_cpu"] = self.cores
            given = self.more.get("job_extra_directives", [])
            unasked = self.gpu and not any("--gres" in line or "--gpus" in line for line in given)
            options["job_extra_directives"] = [*given, "--gres=gpu:1"] if unasked else given
        else:
            select = f"select=1:ncpus={self.cores}:mem={self.memory_gib}gb"
            options.setdefault("resource_spec", f"{select}:ngpus=1" if self.gpu else select)
        extra = ["--no-dashboard"]
        if self.gpu:
            extra += ["--resources", "GPU=1"]
        return options | {"worker_extra_args": [*self.more.get("worker_extra_args", []), *extra]}


class Workers:
    """A queue's batch jobs, and the Dask scheduler that they report to."""

    def __init__(self, queue: Queue, wanted: int, logs: Path) -> None:
        from dask_jobqueue.core import JobQueueCluster

        self._system, self._count, self._connected = queue.system, min(wanted, queue.jobs), False
        if not shutil.which(QUEUES[self._system][0]):
            raise HarnessError(f"There is no {self._system} here. Run this on a login node.")
        options: dict[str, Any] = {
            "log_directory": str(logs.absolute()),
            # The scheduler listens on the cluster's network, and must not take strangers' work.
            "security": True,
            "shared_temp_directory": str(paths.cache("certificates")),
        } | queue.options
        self._logs = options["log_directory"]
        scheduler = {"dashboard_address": None} | options.pop("scheduler_options", {})
        self.cluster: Any = JobQueueCluster(
            job_cls=queue.job_class, scheduler_options=scheduler, **options
        )

    def submit(self) -> None:
        # The first job is submitted by hand, because `scale` and `adapt` swallow a refusal.
        self.cluster.worker_spec.update(self.cluster.new_worker_spec())
        try:
            self.cluster.sync(_start_jobs, self.cluster)
        except RuntimeError as error:
            reason = " ".join(str(error).rpartition("stderr:")[2].split())
            raise HarnessError(
                f"{self._system} refused a job ({reason}). Check the config."
            ) from None
        self.cluster.scale(jobs=self._count)
        # Holding the count replaces the workers that reach their time limit.
        self.cluster.adapt(minimum_jobs=self._count, maximum_jobs=self._count)

    def check(self) -> None:
        """Stop waiting if every job has ended and no worker ever reported."""
        self._connected = self._connected or bool(self.cluster.scheduler.workers)
        if self._connected:
            return
        listing = subprocess.run(QUEUES[self._system][1:], capture_output=True, text=True)
        queued = set(re.findall(r"^\s*(\d+)", listing.stdout, re.MULTILINE))
        ours = {job.job_id for job in list(self.cluster.workers.values())}
        if listing.returncode == 0 and ours and not ours & queued:
            raise HarnessError(
                f"The {self._system} jobs ended before any worker reached the scheduler. See their "
                f"logs in {self._logs}; `interface` and `job_script_prologue` are the usual fixes."
            )

    def close(self) -> None:
        # Having cancelled the jobs, it asserts a status that dask-jobqueue never sets.
        with suppress(AssertionError):
            self.cluster.close()


async def _start_jobs(cluster: Any) -> None:
    """Awaiting a cluster starts the workers that its spec lists, and raises what they raise."""
    await cluster


def read_config(path: Path, system: str) -> dict[str, Queue]:
    """The tables [cpu] and [gpu]. Keys outside them hold for both."""
    try:
        shared = tomllib.loads(path.read_text("utf-8-sig"))
        tables = {kind: shared.pop(kind) for kind in ("cpu", "gpu") if kind in shared}
        if not tables:
            raise ValueError("it needs a [cpu] or a [gpu] table")
        return {kind: _queue(system, kind, shared | table) for kind, table in tables.items()}
    except (OSError, ValueError, TypeError) as error:
        raise HarnessError(f"{path}: {error}. docs/clusters.md shows the file.") from None


def _queue(system: str, kind: str, keys: dict[str, Any]) -> Queue:
    from dask_jobqueue.core import Job, JobQueueCluster

    for name, wanted in _REQUIRED.items():
        value = keys.get(name)
        if not isinstance(value, wanted) or (isinstance(value, int) and value < 1):
            example = '"04:00:00"' if wanted is str else 4
            raise ValueError(f"[{kind}] needs {name}, such as {name} = {example}")
    counts = [keys.pop(name) for name in ("jobs", "cores", "memory_gib")]
    queue = Queue(system, kind == "gpu", *counts, more=keys)  # type: ignore[misc]
    takers = (queue.job_class, Job, JobQueueCluster)
    known = {name for taker in takers for name in inspect.signature(taker).parameters}
    if unknown := sorted(keys.keys() - known):
        raise ValueError(f"dask-jobqueue has no option {unknown[0]!r}")
    return queue
