"""The JSON records of the store."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Outcome:
    """How a cell ended. `hello` is the entry's own word; the harness measured all the rest."""

    status: Literal["done", "skipped", "failed"]
    seed: int
    source: str
    weights: str | None
    runtime: str
    device: str
    isolation: list[str] = field(default_factory=list)
    message: str | None = None
    hello: dict[str, Any] = field(default_factory=dict)
    threads: int = 0
    quantile_levels: list[float] = field(default_factory=list)
    windows: dict[str, int] = field(default_factory=dict)
    # The fewest and the most steps of context that a window was sent.
    context_steps: list[int] = field(default_factory=list)
    start_seconds: float = 0.0
    fit_seconds: float = 0.0
    forecast_seconds: float = 0.0
    peak_memory_bytes: int = 0
    # Over all windows, where only a sample of them is stored.
    streamed_scores: dict[str, float | None] = field(default_factory=dict)
    forecasts_sha256: str | None = None

    @property
    def seconds(self) -> float:
        return self.start_seconds + self.fit_seconds + self.forecast_seconds

    @property
    def isolated(self) -> bool:
        """Whether the entry was kept from the host's files, among which lie its answers."""
        return "files" in self.isolation

    @property
    def failed_every_window(self) -> bool:
        return 0 < self.windows.get("failed", 0) == sum(self.windows.values())


@dataclass(frozen=True)
class Planned:
    """A cell that a run asked for.

    `setup_digest` hashes all that shapes a forecast but the task and the seed. `entry_digest`
    hashes the part of that which the user chose: it is the same on every config and device.
    """

    key: str
    entry: str
    setup_digest: str
    task: str
    seed: int
    reference: bool = False
    shard_series: int | None = None
    entry_digest: str = ""
    built_in: bool = False
    # How to run the entry again, and what its author declared.
    recipe: dict[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class RunRecord:
    suite: str
    started: str
    harness_version: str
    cells: list[Planned]
    imports_sha256: str | None = None
