"""A cell that has ended, with the task that it is scored on."""

from dataclasses import dataclass
from typing import Any

from harness.catalog.entries import NOT_ISOLATED
from harness.results.records import Outcome, Planned
from harness.suites.task import Task


@dataclass(frozen=True, eq=False)
class StoredCell:
    """A `reference` is a trivial forecast that is shown beside the ranks, not in them."""

    planned: Planned
    outcome: Outcome
    task: Task
    reference: bool = False

    @property
    def key(self) -> str:
        return self.planned.key

    @property
    def entry(self) -> str:
        return self.planned.entry

    @property
    def config(self) -> str:
        return self.task.definition.config

    @property
    def label(self) -> str:
        return f"{self.entry} (reference)" if self.reference else self.entry

    @property
    def unsealed(self) -> bool:
        """Whether it could have read its answers: it is neither our own code nor was isolated."""
        return not (self.planned.built_in or self.outcome.isolated)

    def caveats(self, corpus: str | None) -> list[str]:
        """What stands beside the entry's name on a leaderboard of a suite made of `corpus`."""
        caveats, submission = [], self.planned.recipe.get("submission")
        if self.unsealed and NOT_ISOLATED not in self.entry:
            caveats.append("not isolated")
        if submission and corpus:
            caveats.append(f"trained on {corpus}: {submission['trained_on'][corpus]}")
        if note := self.planned.recipe.get("note"):
            caveats.append(note)
        return caveats

    def facts(self) -> dict[str, Any]:
        """Its provenance."""
        outcome, hello = self.outcome, self.outcome.hello
        times = outcome.start_seconds, outcome.fit_seconds, outcome.forecast_seconds
        return {
            "config": f"{self.config}, seed {outcome.seed}",
            "status": ": ".join(filter(None, (outcome.status, outcome.message))),
            "windows": ", ".join(f"{n} {status}" for status, n in outcome.windows.items() if n),
            "context": " to ".join(map(str, dict.fromkeys(outcome.context_steps))),
            "ran on": f"{outcome.runtime}, {outcome.device}, {outcome.threads} threads",
            "seconds": any(times) and "start {:.1f}, fit {:.1f}, forecast {:.1f}".format(*times),
            "peak memory": outcome.peak_memory_bytes and f"{outcome.peak_memory_bytes >> 20} MiB",
            "isolated": ", ".join(outcome.isolation) if outcome.isolated else "no",
            "submitted": self.planned.recipe.get("submission"),
            "search": self.planned.recipe.get("trials"),
            "weights": outcome.weights,
            "parameters": hello.get("params"),
            "parameter count": hello.get("parameter_count"),
            "precision": hello.get("dtype"),
            "versions": hello.get("versions"),
            "source or image": outcome.source,
            "data": self.task.panel.digest,
            "cell": self.key,
        }
