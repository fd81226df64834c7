"""Where a task's windows lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harness.errors import HarnessError


@dataclass(frozen=True)
class Windows:
    """By step. The test part runs from `test_start` to `end`, and no `context` is all history.

    With no `stride`, windows follow each other and the last may be cut short. With one, all are
    whole, and the last ends at `end`. With `last_step_only`, a window is scored on its last step,
    and those are the test part. If `sampled`, only windows that do not overlap are stored.

    A model that trains gets the shorter `training_context`, if there is one, which leaves it
    windows to learn from. With a `test_share`, a series is tested only on about that share of its
    own steps: in its last few windows, and at least in one.
    """

    context: int | None
    horizon: int
    train_end: int
    test_start: int
    end: int
    stride: int | None = None
    last_step_only: bool = False
    sampled: bool = False
    training_context: int | None = None
    test_share: float | None = None

    def __post_init__(self) -> None:
        before, within = self.test_start - self.steps.start, self.end - self.test_start
        for option, value, most, room in (
            ("--horizon", self.horizon, within, "make up the test part"),
            ("--context", self.context, before, "come before the test part"),
        ):
            if value is not None and not 1 <= value <= most:
                raise HarnessError(f"{option} {value}: give 1 to {most}, the steps that {room}.")

    @property
    def steps(self) -> range:
        """The steps of a window that are scored and stored, counted from its origin."""
        return range(self.horizon - 1 if self.last_step_only else 0, self.horizon)

    @property
    def first_needed_step(self) -> int:
        """Where the first window's context begins, or its last step if any length will do."""
        return self.origins[0] - (self.context or 1)

    def context_for(self, trains: bool) -> int | None:
        """The fixed context of a model that trains, or of one that does not."""
        if trains and self.context and self.training_context:
            return self.training_context
        return self.context

    def counted_from(self, step: int) -> "Windows":
        """The same windows, once the steps before this one are dropped."""
        if not step:
            return self
        return replace(
            self,
            train_end=max(0, self.train_end - step),
            test_start=self.test_start - step,
            end=self.end - step,
        )

    def first_origins(self, starts: NDArray[np.int64]) -> NDArray[np.int64]:
        """The first origin of series that start at these steps."""
        if self.test_share is None:
            return np.full_like(starts, self.origins[0])
        horizons = np.maximum(1, np.round((self.end - starts) * self.test_share / self.horizon))
        origins = np.array(self.origins)
        return origins[np.searchsorted(origins, self.end - horizons * self.horizon)]

    @cached_property
    def origins(self) -> Sequence[int]:
        if self.stride is None:
            return range(self.test_start, self.end, self.horizon)
        last = self.end - self.horizon
        return [*range(self.test_start - self.steps.start, last, self.stride), last]

    @cached_property
    def stored_origins(self) -> Sequence[int]:
        if not self.sampled:
            return self.origins
        kept = [self.origins[-1]]
        for origin in reversed(self.origins):
            if origin + len(self.steps) <= kept[-1]:
                kept.append(origin)
        return kept[::-1]

    def tiles(self) -> list[int]:
        """The last stored windows that follow each other with no gap or overlap, by position."""
        positions = {origin: at for at, origin in enumerate(self.stored_origins)}
        origin, tiles = self.stored_origins[-1], []
        while origin in positions:
            tiles.append(positions[origin])
            origin -= len(self.steps)
        return tiles[::-1]

    def asked(self, values: NDArray[np.float64], origins: Sequence[int]) -> NDArray[np.bool_]:
        """(series, window): whether a window is its series' and its context has any value.

        No other is forecast or scored. The shortest context decides, for all models alike.
        """
        context, steps = self.context_for(trains=True), np.array(origins)
        asked = np.ones((len(values), len(origins)), bool)
        if context is None or self.test_share is not None:
            missing = np.isnan(values)
            starts = np.where(missing.all(axis=1), self.end, missing.argmin(axis=1))
            asked = (starts[:, None] < steps) & (self.first_origins(starts)[:, None] <= steps)
        if context is not None:
            start = origins[0] - context
            missing = np.isnan(values[:, start : origins[-1]])
            gappy, ends = missing.any(axis=1), steps - start
            gaps = np.pad(missing[gappy], ((0, 0), (1, 0))).cumsum(axis=1, dtype=np.int32)
            asked[gappy] &= gaps[:, ends] - gaps[:, ends - context] < context
        return asked
