"""Made-up series that start and end apart."""

import numpy as np
import pandas as pd

QUICK = {"runtime": "process", "floors": False, "group_by": "none"}


def ragged_frame(seed, count=6, shortest=60, longest=140, step="MS"):
    """A long table of random walks with a season."""
    random, frames = np.random.default_rng(seed), []
    clock = pd.date_range("1990-01-01", periods=longest + 40, freq=step)
    for number in range(count):
        length, start = random.integers(shortest, longest + 1), random.integers(40)
        values = 500 + random.normal(0, 5, length).cumsum() + 20 * np.sin(np.arange(length) / 2)
        times = clock[start : start + length]
        frames.append(pd.DataFrame({"id": f"s{number}", "time": times, "y": values}))
    return pd.concat(frames, ignore_index=True)


def by_series(frame):
    return {name: rows.set_index("time")["y"] for name, rows in frame.groupby("id")}
