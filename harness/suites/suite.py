"""What every suite offers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from harness.progress import Progress
from harness.suites.rules import Rules
from harness.suites.task import Task


@dataclass(frozen=True)
class Selection:
    """What the user asked of a suite, with the names already checked."""

    configs: list[str]
    benchmarks: list[str]
    data: Path | None = None
    context: int | None = None
    horizons: list[int] = field(default_factory=list)
    partial: bool = False
    series: list[str] = field(default_factory=list)
    target: str | None = None

    def shapes(self) -> dict[str, tuple[str, int, int]]:
        """Resolution, context and horizon, by config. A changed shape is a config of its own."""
        shapes = {}
        for config in self.configs:
            resolution, *published = config.split("_")
            context = int(published[0]) if self.context is None else self.context
            for horizon in self.horizons or [int(published[1])]:
                shapes[f"{resolution}_{context}_{horizon}"] = resolution, context, horizon
        return shapes


@dataclass(frozen=True)
class Suite:
    """`options` are those that it takes beside configs, benchmarks, context and horizon.

    `time_zone` and `working_hours` say how a profile reads its clock. With
    `series_are_benchmarks`, --benchmark also takes a series' name.
    """

    description: str
    configs: tuple[str, ...]
    benchmarks: tuple[str, ...]
    tasks: Callable[[Selection, Progress], list[Task]]
    options: tuple[str, ...] = ("data", "partial", "series", "target")
    series_are_benchmarks: bool = False
    time_zone: str = "UTC"
    working_hours: Literal["local", "published"] = "local"
    rules: Rules = field(default_factory=Rules)
