"""Tasks as Parquet files with Croissant metadata, for use outside the harness."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from harness.data import croissant
from harness.data.croissant import Credit, described
from harness.data.panel import LAYERS, Panel, Values
from harness.suites.task import Task

_ROW_GROUP_ROWS = 1 << 20
_SERIES = described("series", pa.string(), "The name of the series")
_TASKS = pa.schema(
    [
        described("config", pa.string(), "The task that entries are compared on"),
        described("benchmark", pa.string(), "The group of series"),
        _SERIES,
        described("file", pa.string(), "The file that holds the values of the series"),
        described("step_seconds", pa.int64(), "The usual time from one step to the next"),
        described("season", pa.int64(), "The steps in a season, which scales MASE"),
        described("context", pa.int64(), "The steps that a model sees; if null, all history"),
        described("horizon", pa.int64(), "The steps to forecast"),
        described("stride", pa.int64(), "The steps between two origins; if null, the horizon"),
        described("last_step_only", pa.bool_(), "Whether only the horizon's last step is scored"),
        described("train_end", pa.int64(), "The series' first step of validation, from 0"),
        described("test_start", pa.int64(), "The first step of the test part"),
        described("end", pa.int64(), "The step after the test part"),
    ]
)


def write_export(folder: Path, tasks: list[Task], credit: Credit | None) -> list[Path]:
    """Configs on the same series share a file of values."""
    files: dict[str, Path] = {}
    rows = []
    for task in tasks:
        definition = task.definition
        if task.panel.digest not in files:
            path = folder / f"series-{definition.step_seconds}s.parquet"
            if path in files.values():
                path = path.with_stem(f"{path.stem}-{len(files) + 1}")
            _write_values(path, task.panel)
            files[task.panel.digest] = path
        shared = asdict(definition) | asdict(definition.windows)
        shared["file"], own_steps = files[task.panel.digest].name, _own_steps(task)
        rows += [
            shared | own_steps[name] | {"benchmark": group, "series": name}
            for group, names in definition.benchmarks.items()
            for name in names
        ]
    tables = [*files.values(), folder / "tasks.parquet"]
    pq.write_table(pa.Table.from_pylist(rows, _TASKS), tables[-1])
    text = json.dumps(
        croissant.metadata(tasks[0].definition.suite, _description(tasks), tables, credit),
        indent=1,
        ensure_ascii=False,
    )
    (folder / "croissant.json").write_text(f"{text}\n", "utf-8")
    return [*tables, folder / "croissant.json"]


def _description(tasks: list[Task]) -> str:
    definitions = [task.definition for task in tasks]
    configs = ", ".join(definition.config for definition in definitions)
    text = f"Time series and forecasting tasks ({configs}), exported by NetTS Harness."
    if any(definition.synthetic for definition in definitions):
        text += " The data is synthetic."
    if any(definition.partial for definition in definitions):
        text += " Partial: some series are missing."
    return text


def _write_values(path: Path, panel: Panel) -> None:
    """A row for each of a series' own times."""
    fields = [described("value", pa.float64(), "Null where it is missing")]
    past, future = (len(panel.lines(0, layer)) for layer in LAYERS[1:])
    if panel.clock_covariates is not None:
        future += len(panel.clock_covariates)
    for kind, count in (("past", past), ("future", future)):
        text = f"A {kind} covariate"
        fields += [described(f"{kind}_{n + 1}", pa.float64(), text) for n in range(count)]
    time = described("time", pa.timestamp("us", "UTC"), "The time of the step")
    schema, lengths = pa.schema([_SERIES, time, *fields]), panel.layout.lengths
    with pq.ParquetWriter(path, schema, compression="zstd", use_dictionary=["series"]) as writer:
        for rows in panel.groups(_ROW_GROUP_ROWS):
            times = np.concatenate([panel.series_times(row) for row in rows])
            lines = zip(*(_all_lines(panel, row) for row in rows), strict=True)
            names = pa.array(panel.names[rows.start : rows.stop])
            arrays = [
                names.take(np.repeat(np.arange(len(rows)), lengths[rows.start : rows.stop])),
                pa.array(times, time.type),
                *(pa.array(np.concatenate(parts), from_pandas=True) for parts in lines),
            ]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def _all_lines(panel: Panel, row: int) -> list[Values]:
    """A series' values, and then each of its covariates."""
    lines = [line for layer in LAYERS for line in panel.lines(row, layer)]
    if panel.clock_covariates is not None:
        first = panel.layout.time_offsets[row]
        lines += list(panel.clock_covariates[:, first : first + len(lines[0])])
    return lines


def _own_steps(task: Task) -> dict[str, dict[str, int]]:
    """Where each series' parts begin, counted from its own first row."""
    windows, panel = task.definition.windows, task.panel
    delays = windows.first_origins(panel.extents[0]) - windows.origins[0]
    return {
        name: {
            "train_end": max(0, windows.train_end + delay - start),
            "test_start": windows.test_start + delay - start,
            "end": windows.end - start,
        }
        for name, delay, start in zip(
            panel.names, delays.tolist(), panel.layout.starts.tolist(), strict=True
        )
    }
