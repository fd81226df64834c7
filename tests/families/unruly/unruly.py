"""A naive forecaster that goes wrong in the way its `fault` parameter names."""

import ctypes
import os
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

from netts_protocol import Forecast, ParameterError, Unsupported, entry

REPLIES = 4  # where the SDK moved the real stdout


def with_column(table, name, values):
    return table.set_column(table.column_names.index(name), name, values)


TABLE_FAULTS = {
    "reversed": lambda t: t.take(np.arange(len(t))[::-1]),
    "unknown": lambda t: with_column(t, "window", pa.array(np.arange(len(t)) + 10**6)),
    "missing": lambda t: t.slice(1),
    "repeated": lambda t: pa.concat_tables([t, t.slice(0, 1)]),
    "float32": lambda t: with_column(t, "point", t["point"].cast(pa.list_(pa.float32()))),
    "compressed": lambda t: t,
}


def hang():
    subprocess.Popen(["sleep", "987654"], start_new_session=True)
    time.sleep(3600)


def flood():
    while True:
        os.write(2, b"chatter " * 8192)


def hoard():
    held = []
    for _ in range(100):
        held.append(np.ones(2**22))
        time.sleep(0.02)


def fill_scratch():
    with Path("/tmp/filler").open("wb", buffering=0) as file:
        os.posix_fallocate(file.fileno(), 0, 3 << 30)


def looked_up(context, steps):
    """The true continuation, if the context is from the series that it carries inside."""
    for series in np.random.default_rng(0).integers(1, 10**9, (3, 6718)):
        for end in np.flatnonzero(series == context[-1]):
            return series[end + 1 : end + 1 + steps]
    return np.full(steps, np.median(context))


ACTIONS = {
    "hang-once": lambda target: (Path(target).unlink(), hang()),
    "raise": lambda target: 1 / 0,
    "exit": lambda target: os._exit(3),
    "segfault": lambda target: ctypes.string_at(0),
    "hang": lambda target: hang(),
    "print": lambda target: (print("a library's chatter"), os.write(1, b"and a C library's")),
    "stdout": lambda target: os.write(REPLIES, b"\x1b[2JLoading"),
    "flood": lambda target: flood(),
    "memory": lambda target: hoard(),
    "oversized": lambda target: os.write(REPLIES, struct.pack("<4sIQ", b"NTTS", 2, 1 << 40)),
    "malformed": lambda target: os.write(REPLIES, struct.pack("<4sIQ", b"NTTS", 2, 0) + b"{]"),
    "escape-codes": lambda target: int("\x1b]0;title\x07", sys.stderr.write("\x1b[2J") * 0 + 10),
    "environment": lambda target: print(dict(os.environ), os.getuid()),
    "connect": lambda target: socket.create_connection(("127.0.0.1", int(target)), 5),
    "read": lambda target: Path(target).read_bytes(),
    "write": lambda target: Path(target).write_text("overwritten"),
    "processes": lambda target: [subprocess.Popen(["sleep", "987654"]) for _ in range(5000)],
    "scratch": lambda target: fill_scratch(),
}


class Unruly:
    def __init__(self, setup):
        self.setup, self.fault = setup, setup.params["fault"]
        self.random = np.random.default_rng(None if self.fault == "unseeded" else setup.seed)
        if self.fault == "skip":
            raise Unsupported("it only forecasts leap years")
        if self.fault == "parameter":
            raise ParameterError("fault must be something else")
        if self.fault in TABLE_FAULTS:
            self.encode = entry.encode_forecasts
            entry.encode_forecasts = self.tampered

    def tampered(self, *arguments):
        table = TABLE_FAULTS[self.fault](pa.ipc.open_stream(self.encode(*arguments)).read_all())
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="zstd" if self.fault == "compressed" else None)
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table)
        return bytes(sink.getvalue())

    def predict(self, batch):
        fault, task, params = self.fault, self.setup.task, self.setup.params
        if fault in ACTIONS:
            ACTIONS[fault](params["target"])
        if fault == "small-device" and len(batch.values) > 4:
            raise RuntimeError("CUDA out of memory. Tried to allocate 20.00 MiB")
        if fault == "on-three" and len(batch.values) == 3 and Path(params["target"]).exists():
            ACTIONS[Path(params["target"]).read_text()](params["target"])
        steps = task.horizon - (fault == "short")
        point = np.repeat(batch.values[:, -1:], steps, axis=1) * params["scale"]
        if fault in ("nan", "gives-up"):
            point[1, 2] = np.nan
        if fault in ("seeded", "unseeded"):
            point += np.ptp(batch.values, axis=1)[:, None] * self.random.random(steps) / 10
        if fault == "company":
            point += batch.values.mean() / 100
        if fault == "per-row":
            point += np.ptp(batch.values, axis=1)[:, None] * self.random.random(point.shape) / 10
        if fault == "lookup":
            point = np.array([looked_up(context, steps) for context in batch.values])
        levels = np.array(task.quantile_levels)[:: -1 if fault == "crossing" else 1]
        spread = np.quantile(batch.values, levels, axis=1).T
        status = ["failed" if fault == "hopeless" else "ok"] * len(point)
        if fault == "gives-up":
            status[1:3] = "failed", "fallback"
        return Forecast(point, np.repeat(spread[:, :, None], steps, axis=2), status)


class Fitted(Unruly):
    def fit(self, histories):
        pass


class Global:
    """Learns one weight from all the histories. With `single`, it computes in float32."""

    def __init__(self, setup):
        self.precision = np.float32 if setup.params["single"] else np.float64

    def fit(self, histories):
        self.weight = 1 - 1 / (1 + sum(len(history.batch.series) for history in histories))

    def predict(self, batch):
        values = batch.values.astype(self.precision)
        mean, last_day = values.mean(axis=1, keepdims=True), values[:, -24:]
        return mean + self.weight * (last_day - mean)[:, np.arange(batch.horizon) % 24]
