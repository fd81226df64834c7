"""Results folders with made-up forecasts, written without running any model."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.data.panel import Panel
from harness.hashing import digest
from harness.results.forecasts import NOT_ASKED, Answers, ForecastWriter
from harness.results.reading import read_results
from harness.results.records import Outcome, Planned
from harness.results.store import FORECASTS, Store
from harness.scoring.cells import Scorer
from harness.scoring.comparison import Comparison, Truth
from harness.suites.task import Definition, Task
from harness.suites.windows import Windows
from netts_protocol.forecasts import STATUSES
from netts_protocol.messages import DECILES

WINDOWS = Windows(context=6, horizon=5, train_end=20, test_start=30, end=48)
HOSTILE = ["</script><img src=x onerror=alert(1)>", "=1+1", "a_b&c"]


def make_task(values=None, benchmarks=None, config="c", windows=WINDOWS, season=4, **definition):
    """By default eight positive series, in two benchmarks."""
    benchmarks = benchmarks or {"a": ["s0", "s1", "s2", "s3", "s4"], "b": ["s5", "s6", "s7"]}
    names = list(dict.fromkeys(name for members in benchmarks.values() for name in members))
    if values is None:
        values = np.random.default_rng(1).uniform(50, 150, (len(names), windows.end))
    times = np.datetime64("2024-01-01", "us") + np.arange(windows.end) * np.timedelta64(1, "h")
    definition = {
        "suite": "demo",
        "expected": {benchmark: len(members) for benchmark, members in benchmarks.items()},
    } | definition
    shape = {"config": config, "windows": windows, "season": season, "step_seconds": 3600}
    return Task(
        Definition(**shape, benchmarks=benchmarks, **definition), Panel(names, values, times)
    )


def netts_task(ips=(1367, 1368), values=None):
    drift = {"drift": [f"ips/{number}" for number in ips]}
    windows = Windows(168, 24, 4030, 5374, 6718)
    return make_task(values, drift, "h_168_24", windows, 24, suite="netts", expected={"drift": 75})


def comparison(values, point, quantiles=None, windows=WINDOWS, season=4):
    return Comparison(Truth(values, windows, season), point, quantiles, DECILES)


@dataclass
class Entry:
    """Forecasts the truth plus `error`: one number, or one for each series."""

    name: str
    error: object = 0.0
    fails: tuple = ()  # the series whose last window fails
    band: float | None = None
    status: str = "done"
    seed: int = 0
    reference: bool = False
    revision: str = ""


def add_run(task, *entries, out="results"):
    store, cells = Store.create(Path(out)), []
    store.add_task(task)
    for entry in entries:
        version = digest(entry.name, entry.revision)
        key = digest(version, task.definition.config, task.problem_digest, entry.seed)
        levels = list(DECILES) if entry.band else []
        planned = Planned(key, entry.name, version, task.digest, entry.seed, entry.reference)
        cells.append(replace(planned, entry_digest=entry.revision, built_in=True))
        if entry.status == "unfinished":
            continue
        with store.draft() as folder:
            counts = (
                _write(folder / FORECASTS, task, entry, levels) if entry.status == "done" else {}
            )
            measured = {"forecast_seconds": 1.0 + len(entry.name), "peak_memory_bytes": 1 << 26}
            facts = {"quantile_levels": levels, "windows": counts, **measured}
            store.commit(
                key, folder, Outcome(entry.status, entry.seed, "", None, "process", "cpu", **facts)
            )
    store.add_run(task.definition.suite, cells)
    return cells


def _write(path, task, entry, levels):
    windows = task.definition.windows
    actual = Truth(task.panel.values, windows, 1).actual
    point = np.nan_to_num(actual) + np.reshape(entry.error, (-1, 1, 1))
    status = np.where(windows.asked(task.panel.values, windows.origins), 0, NOT_ASKED).astype(
        np.int8
    )
    status[list(entry.fails), -1] = 2
    point[status != 0] = np.nan
    offsets = (np.array(levels)[:, None] - 0.5) * (entry.band or 0)
    with ForecastWriter(path, task) as writer:
        for window in range(point.shape[1]):
            at = point[:, window]
            writer.append(Answers(status[:, window], at, at[:, None] + offsets))
    return {name: int((status == code).sum()) for code, name in enumerate(STATUSES)}


def forge_scores(key, **false):
    """Put false scores into a cell's cache, under a stamp that fits."""
    store = Store.open(Path("results"))
    (cell,) = (cell for cell in read_results(store).cells.values() if cell.key == key)
    stamp, rows = Scorer(store, cell.task)._stamp(cell), len(cell.task.panel.names)
    forged = {name: np.full(rows, value) for name, value in false.items()}
    store.cache_scores(key, stamp, store.cached_scores(key, stamp, rows) | forged)


def write_netts_eval(folder, model, scores, horizon=24, params=None, stamp="1", runs=1):
    """A run of NetTS-eval on hourly drift. `scores` has each IP's MASE, or all six scores."""
    run = Path(folder, f"{stamp}_{model}_h_168_{horizon}")
    lines = ["id,agg_level,mase,rmsse,mae,rmse,smape,r2"]
    for number, row in scores.items():
        lines.append(
            f"{number},ips," + ",".join(map(str, row if np.ndim(row) else [row] * 5 + [0]))
        )
    for number in range(1, runs + 1):
        (run / f"run_{number}").mkdir(parents=True)
        (run / f"run_{number}/drift_metrics.csv").write_text("\n".join(lines) + "\n")
    shape = {"lookback": 168, "horizon": horizon, "n_windows": 1344 // horizon}
    (run / "config.json").write_text(json.dumps({"model": model, "freq": "h", **shape}))
    (run / "model_config.json").write_text(json.dumps({"params": params or {}}))
    return run
