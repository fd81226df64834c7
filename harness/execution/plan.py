"""Cells, and the keys under which they are stored."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from harness.catalog.entries import Entry
from harness.catalog.families import Family
from harness.catalog.weights import Checkpoint, checkpoint_for
from harness.errors import CellFailure, HarnessError
from harness.hashing import digest
from harness.progress import Progress
from harness.results.records import Planned
from harness.runtimes.choice import Runtimes
from harness.runtimes.runtime import Runtime
from harness.suites.task import Task
from netts_protocol import VERSION

CONTAINERS = ("docker", "apptainer")
GPU_SHARD_FACTOR = 16
# A manifest's shard is meant for so many forecast steps a series, as NetTS has hourly.
_SHARD_STEPS = 1344


@dataclass(frozen=True, eq=False)
class Cell:
    """One entry on one config with one seed. `obstacle` is why it cannot even start."""

    entry: Entry
    task: Task
    seed: int
    runtime: Runtime
    device: str
    checkpoint: Checkpoint | None
    weights_identity: str | None
    obstacle: CellFailure | None = None
    isolated: bool = False

    @property
    def title(self) -> str:
        seed = f", seed {self.seed}" if self.seed else ""
        return f"{self.entry.name} on {self.task.definition.config}{seed}"

    @cached_property
    def setup_digest(self) -> str:
        """A digest of all that shapes a forecast, but for the task and the seed.

        An entry outside a container could read its answers, so its cells are kept apart.
        """
        entry = self.entry
        model = entry.model.name if entry.model else None
        parts = [VERSION, entry.source.digest, model, entry.params, self.weights_identity]
        if self.isolated:
            return digest(*parts, self.device)
        return digest(*parts, self.device, "not isolated")

    @property
    def entry_digest(self) -> str:
        """A digest of what the user chose: the code, its parameters and any named checkpoint.

        For a search it hashes all the settings tried, since the best differs by config.
        """
        entry = self.entry
        settings = [trial["changed"] for trial in entry.trials] or entry.changed
        own_weights = self.weights_identity if entry.checkpoint and not entry.trials else None
        return digest(entry.source.digest, entry.model and entry.model.name, settings, own_weights)

    @cached_property
    def key(self) -> str:
        return cell_key(self.setup_digest, self.task, self.seed)

    @property
    def shard_series(self) -> int | None:
        """The most series in a job, if the cell has more.

        A GPU needs more to be kept busy, and so does a short test part to be worth a start.
        """
        model, windows = self.entry.model, self.task.definition.windows
        if not (model and model.shard_series):
            return None
        size = model.shard_series * (GPU_SHARD_FACTOR if self.device == "cuda" else 1)
        if not model.capabilities.fit:
            size *= max(1, _SHARD_STEPS // (len(windows.origins) * windows.horizon))
        whole = self.obstacle or self.task.definition.channels > 1
        return size if size < len(self.task.panel.names) and not whole else None

    @cached_property
    def record(self) -> Planned:
        entry = self.entry
        return Planned(
            key=self.key,
            entry=entry.name,
            setup_digest=self.setup_digest,
            task=self.task.digest,
            seed=self.seed,
            reference=entry.reference,
            shard_series=self.shard_series,
            entry_digest=self.entry_digest,
            built_in=entry.built_in,
            recipe=entry.recipe,
        )


def cell_key(setup_digest: str, task: Task, seed: int) -> str:
    return digest(setup_digest, task.problem_digest, seed)


def plan_cells(
    pairs: Iterable[tuple[Entry, Task]],
    seeds: int,
    device: str,
    runtimes: Runtimes,
    progress: Progress,
    gpu_elsewhere: bool | None = None,
    dry_run: bool = False,
) -> Iterator[Cell]:
    """`gpu_elsewhere` is whether the cluster has a GPU. A dry run fetches no weights."""

    @cache
    def identify(checkpoint: Checkpoint | None) -> tuple[str | None, CellFailure | None]:
        if dry_run and checkpoint and checkpoint.needs_download_for_identity:
            return "not fetched", None
        try:
            return checkpoint.identity(progress) if checkpoint else None, None
        except CellFailure as failure:
            return "unavailable", failure

    places: dict[tuple[str, bool, bool], tuple[Runtime, str]] = {}
    for entry, task in pairs:
        if (kind := (entry.source.digest, entry.in_container, entry.reference)) not in places:
            runtime = runtimes.for_entry(entry)
            place = "cpu" if entry.reference else _device(entry, runtime, device, gpu_elsewhere)
            places[kind] = runtime, place
        runtime, place = places[kind]
        isolated, windows = runtime.name in CONTAINERS, task.definition.windows
        checkpoint = checkpoint_for(entry, windows.context, windows.horizon)
        weights, obstacle = identify(checkpoint)
        for seed in range(seeds if entry.may_be_random else 1):
            yield Cell(entry, task, seed, runtime, place, checkpoint, weights, obstacle, isolated)


def _device(entry: Entry, runtime: Runtime, wanted: str, elsewhere: bool | None) -> str:
    takes_gpu = not isinstance(entry.source, Family) or entry.source.manifest.gpu
    if wanted == "cpu" or (wanted == "auto" and not takes_gpu):
        return "cpu"
    try:
        found = runtime.has_gpu(entry.source) if elsewhere is None else elsewhere
    except CellFailure as failure:
        raise HarnessError(f"{entry.name}: {failure}") from None
    if wanted == "cuda" and elsewhere is False:
        raise HarnessError("--device cuda: the cluster has no GPU workers. See docs/clusters.md.")
    if wanted == "cuda" and not found:
        raise HarnessError(
            f"--device cuda: the {runtime.name} runtime finds no GPU. Check `nvidia-smi` and, for "
            "containers, the NVIDIA Container Toolkit, or use --device cpu."
        )
    return "cuda" if found and takes_gpu else "cpu"
