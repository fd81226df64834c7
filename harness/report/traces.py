"""What the report draws from the forecasts themselves: error by step, and the explorer's lines.

Of an entry with several seeds, the first is drawn.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from harness.report import charts
from harness.report.figures import Figure
from harness.report.tables import one_line
from harness.results.forecasts import as_scored
from harness.results.store import Store
from harness.results.stored_cell import StoredCell
from harness.results.table import Results
from harness.scoring.cells import Scorer
from harness.scoring.comparison import Values, mean_where, ratio
from harness.scoring.scores import CELLS_AT_ONCE
from harness.suites.task import Task

# The explorer's share of the page. A value takes two characters, and a line some more.
MAX_BYTES = 10_000_000
_LINE_BYTES = 56
# The times of a series that has its own take as much room as so many lines.
_TIME_LINES = 7
# Printable and plain in JSON and HTML: "?" to "~", with "!" for the backslash.
_DIGITS = np.frombuffer(bytes(range(63, 127)).replace(b"\\", b"!"), np.uint8)
_MISSING = 4095


@dataclass
class Traces:
    """One config. `lines` has, by series and entry, the point forecast and any band's edges.
    `errors` has, by entry and series, the scaled error at each step of the horizon.
    `own_times` has each drawn series' times, unless they share a clock."""

    task: Task
    windows: list[int]
    truth: dict[str, Values] = field(default_factory=dict)
    lines: dict[str, dict[str, list[Values]]] = field(default_factory=dict)
    errors: dict[str, dict[str, Values]] = field(default_factory=dict)
    own_times: dict[str, list[int]] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)

    @property
    def width(self) -> int:
        return len(self.task.definition.windows.steps)

    @property
    def span(self) -> slice:
        """The steps that the drawn `windows` cover."""
        windows = self.task.definition.windows
        return slice(windows.stored_origins[self.windows[0]] + windows.steps.start, windows.end)

    @cached_property
    def times(self) -> list[int]:
        """Those of the shared clock, or else of the task's first series."""
        return _milliseconds(self.task, 0, self.span)


def _milliseconds(task: Task, row: int, span: slice) -> list[int]:
    times = task.times(slice(row, row + 1), span.start, span.stop)[0]
    return times.astype("datetime64[ms]").astype(np.int64).tolist()


def read_traces(results: Results, series: list[str]) -> dict[str, Traces]:
    """The explorer gets the last windows of the named series, or of all, as far as they fit."""
    members = {
        cell: results.panel_rows(number)
        for number, cell in results.cells.items()
        if cell.outcome.status == "done" and not cell.planned.seed
    }
    configs = {}
    for config in results.configs:
        if cells := {cell: rows for cell, rows in members.items() if cell.config == config}:
            names = results.rows["series"][results.rows["config"] == config].unique()
            configs[config] = cells, [name for name in names if name in series or not series]
    traces = {}
    for config, (cells, shown) in configs.items():
        share = MAX_BYTES * len(shown) // max(1, sum(len(n) for _, n in configs.values()))
        traces[config] = _planned(cells, shown, share)
        with ThreadPoolExecutor(CELLS_AT_ONCE) as pool:
            for task in dict.fromkeys(cell.task for cell in cells):
                add = partial(_add, traces[config], results.store, Scorer(results.store, task))
                alike = [cell for cell in cells if cell.task is task]
                list(pool.map(add, alike, (cells[cell] for cell in alike)))
    return traces


def _planned(cells: dict[StoredCell, dict[str, int]], names: list[str], share: int) -> Traces:
    """Fewer windows first, and with one window left, fewer series."""
    task = next(iter(cells)).task
    places = {name: (cell.task, row) for cell, rows in cells.items() for name, row in rows.items()}
    names, windows = [name for name in names if name in places], task.definition.windows
    lines = 1 + sum({c.label: 3 if c.outcome.quantile_levels else 1 for c in cells}.values())
    if task.panel.by_ends:
        lines += _TIME_LINES
    fitting = (share // max(1, lines * len(names)) - _LINE_BYTES) // (2 * len(windows.steps))
    if fitting < 1 and names:
        count = max(1, share // (lines * (2 * len(windows.steps) + _LINE_BYTES)))
        names = names[:: -(-len(names) // count)]
    traces = Traces(task, windows.tiles()[-max(1, fitting) :], lines={name: {} for name in names})
    span = traces.span
    for name in names:
        holder, row = places[name]
        traces.truth[name] = holder.panel.cut(slice(row, row + 1), span.start, span.stop)[0]
        if holder.panel.by_ends:
            traces.own_times[name] = _milliseconds(holder, row, span)
    return traces


def _add(
    traces: Traces, store: Store, scorer: Scorer, cell: StoredCell, members: dict[str, int]
) -> None:
    entry, names = one_line(cell.label), cell.task.panel.names
    if cell.outcome.windows.get("failed"):
        traces.failed.add(entry)
    errors, drawn = traces.errors.setdefault(entry, {}), np.array(traces.windows)
    for rows, pair in scorer.comparisons(cell):
        scale = pair.truth.scales[0]
        kept = pair.truth.scored & (scale > 0)[..., None]
        scaled = pair.absolute_error * ratio(np.ones(scale.shape), scale)[..., None]
        by_step = mean_where(scaled, kept, axis=1)
        for row, name in enumerate(names[rows]):
            if name in members:
                errors[name] = by_step[row]
            if name in members and name in traces.truth:
                steps = len(traces.truth[name])
                traces.lines[name][entry] = [pair.point[row, drawn].ravel()[:steps]]
    shown = {name: row for name, row in members.items() if name in traces.truth}
    if shown and cell.outcome.quantile_levels:
        bands = _bands(store, cell, traces.windows, list(shown.values()))
        for name, edges in zip(shown, bands, strict=True):
            traces.lines[name][entry] += list(edges[:, : len(traces.truth[name])])


def _bands(store: Store, cell: StoredCell, windows: list[int], rows: list[int]) -> Values:
    """(series, edge, step): the outermost quantiles over these windows. No earlier one is read."""
    stored, wanted = store.forecasts_by_origin(cell.key, cell.task, True, windows[0]), set(windows)
    edges = [
        answers.quantiles[np.ix_(rows, [0, -1])]
        for window, answers in enumerate(stored, windows[0])
        if window in wanted
    ]
    return as_scored(np.concatenate(edges, axis=2), cell.task)


def step_figures(traces: dict[str, Traces], order: list[str]) -> Iterator[Figure]:
    """An entry that failed anywhere, or lacks a series, has no curve: it would look too good."""
    for config, trace in traces.items():
        rows, most = [], max(map(len, trace.errors.values()))
        names = [n for n in order if len(trace.errors.get(n, ())) == most and n not in trace.failed]
        first = trace.task.definition.windows.steps.start + 1
        for name in names:
            errors = np.array(list(trace.errors[name].values()))
            means = mean_where(errors, ~np.isnan(errors), axis=0).round(4)
            rows += [{"model": name, "step": s, "error": e} for s, e in enumerate(means, first)]
        if rows:
            title = one_line(f"Error by step of the horizon, {config}")
            yield Figure("horizon", one_line(config), title, charts.by_step(rows, names))


def forecast_figures(traces: dict[str, Traces], order: list[str], most: int) -> Iterator[Figure]:
    """For export: the last two windows of each config's first series, with the best entries."""
    for config, trace in traces.items():
        horizon, count = trace.width, len(trace.times)
        steps = range(max(0, ((count - 1) // horizon - 1) * horizon), count)
        for series in list(trace.truth)[:most]:
            times = trace.own_times.get(series, trace.times)
            names = [name for name in order if name in trace.lines[series]][:2]
            rows: charts.Rows = [{"kind": "origin", "time": times[s]} for s in steps[::horizon]]
            truth = trace.truth[series]
            rows += [{"kind": "truth", "time": times[s], "point": truth[s]} for s in steps]
            for name in names:
                lines = dict(zip(("point", "low", "high"), trace.lines[series][name], strict=False))
                row = {"kind": "forecast", "model": name}
                rows += [
                    row | {"time": times[s]} | {k: v[s] for k, v in lines.items()} for s in steps
                ]
            variant = one_line(f"{series}, {config}")
            title = f"{variant}: the truth in black, and forecasts"
            yield Figure("forecast", variant, title, charts.forecast(rows, names))


def explorer(traces: dict[str, Traces], order: list[str]) -> dict[str, Any]:
    """The page's copy of the lines."""
    names = [name for name in order if any(name in trace.errors for trace in traces.values())]
    configs = [
        {
            "name": one_line(config),
            "times": trace.times,
            "horizon": trace.width,
            "windows": len(trace.task.definition.windows.tiles()),
            "allSeries": max(map(len, trace.errors.values())),
            "series": [_packed_series(trace, series, names) for series in trace.truth],
        }
        for config, trace in traces.items()
        if trace.truth
    ]
    return {
        "names": names,
        "colours": charts.colours(names),
        "configs": configs,
        "digits": _DIGITS.tobytes().decode(),
        "spec": charts.forecast([], names),
    }


def _packed_series(trace: Traces, series: str, names: list[str]) -> dict[str, Any]:
    entries = [trace.lines[series].get(name, []) for name in names]
    packed = _packed(np.array([trace.truth[series], *chain(*entries)]))
    return {
        "name": one_line(series),
        "times": trace.own_times.get(series),
        "truth": next(packed),
        "lines": [[next(packed) for _ in lines] for lines in entries],
    }


def _packed(lines: Values) -> Iterator[tuple[float, float, str]]:
    """Each line's least value, the size of a step, and its values as steps, in two digits each."""
    least = np.nan_to_num(np.fmin.reduce(lines, axis=1, keepdims=True))
    halved = lines / 2 - least / 2  # a whole range could overflow
    step = np.fmax(np.fmax.reduce(halved, axis=1, keepdims=True) / (_MISSING - 1), 1e-300)
    codes = np.where(np.isnan(lines), _MISSING, halved / step + 0.5).astype(np.int16)
    digits = _DIGITS[np.stack(np.divmod(codes, 64), axis=2)]
    for low, half, row in zip(least.ravel().tolist(), step.ravel().tolist(), digits, strict=True):
        yield low, float(f"{2 * half:.6g}"), row.tobytes().decode()
