"""What an adapter is given and what it returns.

An adapter is a class. Its constructor takes a `Setup`, `predict` takes a `Batch` and returns a
`Forecast` or just the point forecasts, and an optional `fit` takes a list of `History`.
The optional attributes `parameter_count`, `dtype` and `lookback` go into the hello. Where a task
fixes no context, `lookback` is how many of the latest steps the adapter is sent; None is all.
Without the attribute, it is the parameter `lookback`, else the task's usual one.

The optional attribute `resolved_params` is a dict of the parameters that the adapter settled for
itself, such as the implementation that really runs. They replace the given ones in the hello.

Each length of context comes in a batch of its own. With the optional attribute `length_block`,
contexts that fill equally many blocks of that length share one, padded on the left with NaN.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]


class Unsupported(Exception):
    """Raised by a constructor or `fit` whose model cannot do the task. The cell is skipped."""


class ParameterError(Exception):
    """Raised by a constructor for a parameter value it cannot use. Say what it accepts."""


@dataclass(frozen=True)
class Batch:
    """Windows of one shape at one origin. The first axis of every array is the window.

    `values` is (windows, context), or (windows, channels, context) for a model that declares
    `multivariate`. Past covariates are (windows, k, context), future ones
    (windows, k, context + horizon). Times are UTC. NaN is a missing value.
    """

    windows: NDArray[np.int64]
    series: NDArray[np.int64]
    values: Values
    times: NDArray[np.datetime64]
    future_times: NDArray[np.datetime64]
    past_covariates: Values | None = None
    future_covariates: Values | None = None

    @property
    def context(self) -> int:
        return self.values.shape[-1]

    @property
    def horizon(self) -> int:
        return self.future_times.shape[1]

    def part(self, windows: slice) -> "Batch":
        parts: list[Any] = [None if part is None else part[windows] for part in vars(self).values()]
        return Batch(*parts)

    def latest(self, steps: int) -> "Batch":
        """The same windows with at most so many steps of context."""
        start = max(self.context - steps, 0)
        over_time = ("values", "times", "past_covariates", "future_covariates")
        arrays = {name: getattr(self, name) for name in over_time}
        cut = {name: array[..., start:] for name, array in arrays.items() if array is not None}
        return replace(self, **cut)


@dataclass(frozen=True)
class History:
    """Series of one length to fit on. Steps from `train_end` on are the validation part."""

    batch: Batch
    train_end: int


@dataclass(frozen=True)
class Forecast:
    """`point` has the shape of the batch's values, with the horizon as its last axis.

    `quantiles` has one more axis before the horizon, for the task's quantile levels. `status` is
    "ok", "fallback" or "failed" for each window.
    """

    point: NDArray[np.floating]
    quantiles: NDArray[np.floating] | None = None
    status: Sequence[str] | None = None
