"""A task: one config of a suite, on the series that were chosen."""

from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any

import netts_protocol
from harness.data.panel import Panel, Times
from harness.data.spans import Rows
from harness.data.step_times import step_times
from harness.data.tables.steps import Step
from harness.hashing import digest
from harness.suites.windows import Windows

# The one benchmark of a user's own data.
ALL_SERIES = "all"


def _stated(record: Any) -> dict[str, Any]:
    """A record's fields that differ from their defaults, so that a new field changes no digest."""
    stated = {}
    for spec in fields(record):
        value = getattr(record, spec.name)
        default = spec.default if spec.default_factory is MISSING else spec.default_factory()
        if value != default:
            stated[spec.name] = _stated(value) if is_dataclass(value) else value
    return stated


@dataclass(frozen=True)
class Definition:
    """All of a task but its values. `expected` counts the series of each complete benchmark.

    With `channels` above 1, the series are that many channels of one dataset. `metrics` are the
    suite's own, the one to rank by first. `traits` name the series, or the benchmark, that have
    each characteristic. `absent` has the `expected` of each chosen config that has no task, because
    none of its series is present. `behaviours` name the series that show each: they are labels.

    Steps that follow a calendar have `step_days` or `workdays`, as a `Step` has, in the local time
    that lies `utc_offset_seconds` ahead.
    """

    suite: str
    config: str
    windows: Windows
    season: int
    step_seconds: int
    benchmarks: dict[str, list[str]]
    expected: dict[str, int]
    country: str | None = None
    clip_at_zero: bool = True
    synthetic: bool = False
    channels: int = 1
    usual_lookback: int | None = None
    metrics: list[str] = field(default_factory=list)
    traits: dict[str, list[str]] = field(default_factory=dict)
    absent: dict[str, dict[str, int]] = field(default_factory=dict)
    behaviours: dict[str, list[str]] = field(default_factory=dict)
    step_days: list[int] = field(default_factory=list)
    workdays: bool = False
    utc_offset_seconds: int = 0

    @property
    def step(self) -> Step:
        return Step(self.step_seconds, tuple(self.step_days), self.workdays)

    @property
    def partial(self) -> bool:
        short = (len(self.benchmarks.get(name, ())) < n for name, n in self.expected.items())
        return bool(self.absent) or any(short)

    @property
    def absent_groups(self) -> dict[tuple[str, str], int]:
        """`absent`, by config and benchmark."""
        return {(c, name): n for c, counts in self.absent.items() for name, n in counts.items()}

    @property
    def for_model(self) -> netts_protocol.Task:
        """The task as a model is told it, unless that trains."""
        return netts_protocol.Task(
            self.windows.context,
            self.windows.horizon,
            self.season,
            self.step_seconds,
            self.country,
            usual_lookback=self.usual_lookback,
            channels=self.channels,
            last_step_only=self.windows.last_step_only,
        )

    @property
    def for_training_model(self) -> netts_protocol.Task:
        if not (shorter := self.windows.training_context):
            return self.for_model
        if self.windows.context:
            return replace(self.for_model, context=shorter)
        return replace(self.for_model, usual_lookback=shorter)


@dataclass(frozen=True, eq=False)
class Task:
    definition: Definition
    panel: Panel

    @cached_property
    def digest(self) -> str:
        return digest(_stated(self.definition), self.panel.digest)

    @cached_property
    def problem_digest(self) -> str:
        """What shapes a forecast. How the series are grouped and scored does not."""
        definition = self.definition
        return digest(_stated(definition.for_model), _stated(definition.windows), self.panel.digest)

    def times(self, rows: Rows, start: int, stop: int) -> Times:
        """(series, step), or one row for all on a shared clock. They run on past the data."""
        step, offset = self.definition.step, self.definition.utc_offset_seconds
        return step_times(self.panel, rows, start, stop, step, offset)
