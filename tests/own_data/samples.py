"""A clean table, and the calls that read it."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

from harness.progress import Progress
from harness.suites.choice import select_tasks

NAMES = ["01", "1", "Prague, core"]


def wide(steps=400, start="2024-03-01", step="h", names=NAMES, zone=None):
    noise = np.random.default_rng(0).normal(0, 100, (steps, len(names)))
    day = 2000 * np.sin(np.arange(steps) * np.pi / 12)[:, None]
    times = pd.date_range(start, periods=steps, freq=step, tz=zone, name="time")
    return pd.DataFrame(np.round(3000 + day + noise, 2), times, names)


def long(frame):
    return frame.reset_index().melt("time", var_name="link", value_name="mbps").dropna()


def write(text, name="traffic.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name


def task(data, **options):
    return select_tasks(Progress(), data=data, **{"group_by": "none"} | options)[0]


def assert_reads_as(data, frame, **options):
    panel = task(data, cut="time", **options).panel
    times = frame.index.tz_convert(None) if frame.index.tz else frame.index
    assert panel.names == list(frame.columns)
    assert_array_equal(panel.times, times.to_numpy())
    assert_array_equal(panel.cut(slice(None), 0, panel.steps), frame.to_numpy().T)
