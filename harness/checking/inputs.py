"""The conformance inputs: series on which models are known to go wrong."""

import numpy as np
from numpy.typing import NDArray

from harness.data.panel import Panel
from harness.suites.task import Definition, Task
from harness.suites.windows import Windows

STEPS = 840
USUAL = Windows(context=168, horizon=24, train_end=648, test_start=792, end=STEPS)
LONG_HORIZON = Windows(context=72, horizon=96, train_end=552, test_start=744, end=STEPS)
# Two windows a context apart, so that a series which ends at the first has no part in the second.
APART = Windows(context=168, horizon=24, train_end=648, test_start=792, end=984, stride=168)
NOISE = [f"noise {number}" for number in range(4)]
HIGH_SWINGS = {"a swing of 100 on 1e6": 1e6, "a swing of 100 on 1e12": 1e12}
LOW_SWING = "a swing of 100 on 100"
ORDINARY = "ordinary traffic"


def series(length: int = STEPS) -> dict[str, NDArray[np.float64]]:
    random, steps = np.random.default_rng(0), np.arange(length)
    day = np.sin(2 * np.pi * steps / 24)
    swing = 50 * day + random.normal(0, 1, length)
    return {
        "all zero": np.zeros(length),
        "constant": np.full(length, 5e8),
        "a lone spike": np.where(steps == 730, 1e9, 0.0),
        "values near 1e12": 1e12 * (1 + 0.3 * day + random.normal(0, 0.02, length)),
        **{name: level + swing for name, level in HIGH_SWINGS.items()},
        LOW_SWING: 100 + swing,
        **{name: random.normal(1000, 100, length) for name in NOISE},
        ORDINARY: 1e7 * np.exp(day + random.normal(0, 0.2, length)),
    }


def ordinary_left_alone() -> dict[str, NDArray[np.float64]]:
    """The series for `APART`, where all but the ordinary one end at the first origin."""
    ended = series(APART.end)
    for name, values in ended.items():
        if name != ORDINARY:
            values[APART.test_start :] = np.nan
    return ended


def make_task(config: str, windows: Windows, chosen: dict[str, NDArray[np.float64]]) -> Task:
    names = list(chosen)
    times = np.datetime64("2024-01-01", "us") + np.arange(windows.end) * np.timedelta64(1, "h")
    definition = Definition(
        suite="conformance",
        config=config,
        windows=windows,
        season=24,
        step_seconds=3600,
        benchmarks={"all": names},
        expected={"all": len(names)},
        synthetic=True,
    )
    return Task(definition, Panel(names, np.array(list(chosen.values())), times))
