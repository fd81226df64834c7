"""A model's plain library call, in its family's environment: model_call.py FAMILY IN.npz OUT.npz

`plain_FAMILY.start(setup)` imports and loads, and returns a function from one `Series` to its
forecasts as (window, step), or (window, channel, step) for a multivariate model.
"""

import importlib
import json
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from netts_protocol import Batch, Setup, Values


@dataclass(frozen=True)
class Series:
    """`times` reach a horizon past the last origin."""

    values: Values
    times: NDArray[np.datetime64]
    train_end: int
    origins: list[int]
    context: int

    @property
    def contexts(self) -> Values:
        return np.stack([self.values[..., end - self.context : end] for end in self.origins])

    def batch(self, horizon: int) -> Batch:
        """All the series' windows, as an adapter takes them."""
        keys = np.arange(len(self.origins))
        times = np.stack([self.times[end - self.context : end + horizon] for end in self.origins])
        return Batch(keys, keys, self.contexts, *np.hsplit(times, [self.context]))


def with_library(setup: Setup) -> Setup:
    """The setup that makes an adapter call its library."""
    return replace(setup, params=setup.params | {"implementation": "library"})


PlainCall = Callable[[Series], Values]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    case = np.load(sys.argv[2])
    setup = Setup.from_header(json.loads(str(case["setup"])))
    times, train_end, origins = case["times"], int(case["train_end"]), case["origins"].tolist()
    every = [Series(v, times, train_end, origins, setup.task.context) for v in case["values"]]
    call = importlib.import_module(f"plain_{sys.argv[1]}").start(setup)
    started = time.perf_counter()
    if not case["trains"]:  # What a first call costs once must not be scaled up.
        call(replace(every[0], origins=origins[:1]))
    began = time.perf_counter()
    points = [call(series) for series in every]
    seconds = time.perf_counter() - began
    np.savez(sys.argv[3], seconds=seconds, warm_up=began - started, points=points)
