"""Scoring, ranking and the report at the size of NetTS's whole matrix, and fev on the same.

    python benchmarks/matrix_scoring.py FOLDER [ours] [fev]

FOLDER gets 1.6 GB of made-up forecasts for 10 entries and 3 reference lines, and keeps them for
the next call. fev runs in $NETTS_PEER_PYTHON, on one entry with quantiles and one without; its
time for the others is taken to be the same.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from measure import HARNESS, PLAIN, measure

import harness
from harness.data import synthetic
from harness.data.panel import Panel
from harness.hashing import digest
from harness.results.forecasts import Answers, ForecastWriter
from harness.results.reading import read_results
from harness.results.records import Outcome, Planned
from harness.results.store import FORECASTS, Store
from harness.results.stored_cell import StoredCell
from harness.scoring.floors import FLOORS
from harness.suites import netts
from harness.suites.task import Definition, Task
from harness.suites.windows import Windows
from netts_protocol.messages import DECILES

WITH_QUANTILES = [f"quantile-{number}" for number in range(3)]
POINT_ONLY = [f"point-{number}" for number in range(7)]
SHARED_METRICS = "mase,rmsse,mae,rmse,smape,sql,wql"


def make_task(config: str) -> Task:
    key, context, horizon = config.split("_")
    resolution = netts.RESOLUTIONS[key]
    members = netts.selected_series(resolution)
    names = sorted({name for names in members.values() for name in names})
    made = synthetic.make_panel(["seasonal"], len(names), resolution.steps)
    ends = resolution.train_end, resolution.test_start, resolution.steps
    windows = Windows(int(context), int(horizon), *ends)
    expected = {benchmark: len(names) for benchmark, names in members.items()}
    clock = resolution.season, resolution.step_seconds
    definition = Definition("netts", config, windows, *clock, members, expected, synthetic=True)
    return Task(definition, Panel(names, made.values, made.times))


def store_cell(store: Store, task: Task, entry: str) -> Planned:
    key, horizon = digest(entry, task.digest), task.definition.windows.horizon
    random, values = np.random.default_rng(list(key.encode())), task.panel.values
    levels = list(DECILES) if entry in WITH_QUANTILES else []
    with store.draft() as folder:
        with ForecastWriter(folder / FORECASTS, task) as writer:
            for origin in task.definition.windows.origins:
                last = values[:, origin - horizon : origin]
                point = last * random.uniform(0.8, 1.2, last.shape)
                quantiles = point[:, None] * (0.5 + np.array(levels))[:, None]
                writer.append(Answers(np.zeros(len(values), np.int8), point, quantiles))
        outcome = Outcome("done", 0, "made up", None, "process", "cpu", quantile_levels=levels)
        store.commit(key, folder, outcome)
    return Planned(key, entry, entry, task.digest, 0, reference=entry in FLOORS, built_in=True)


def build(folder: Path) -> None:
    store, cells = Store.create(folder), []
    for task in map(make_task, netts.SUITE.configs):
        store.add_task(task)
        cells += [store_cell(store, task, e) for e in (*WITH_QUANTILES, *POINT_ONLY, *FLOORS)]
    store.add_run("netts", cells)


def forget_scores(folder: Path) -> None:
    shutil.rmtree(folder / "scores", ignore_errors=True)


def time_commands(folder: Path) -> None:
    for command in ("rank", "scores", "report"):
        forget_scores(folder)
        seconds = [measure(HARNESS, command, folder, "--format=csv").seconds for _ in range(2)]
        print(f"harness {command}: {seconds[0]:.2f} s the first time, then {seconds[1]:.2f} s")
    print(f"report.html: {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")


def with_fev(store: Store, result: StoredCell) -> dict[str, float]:
    """fev takes only whole windows, so it is spared the last, shorter one at 10 minutes."""
    definition, quantiles = result.task.definition, bool(result.outcome.quantile_levels)
    windows, answers = definition.windows, store.forecasts(result.key, result.task, quantiles)
    whole = (windows.end - windows.test_start) // windows.horizon
    case: dict[str, Any] = {"point": answers.point[:, :whole], "values": result.task.panel.values}
    case |= {"quantiles": answers.quantiles[:, :whole]} if quantiles else {}
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, test_start=windows.test_start, season=definition.season, **case)
        peer = os.environ["NETTS_PEER_PYTHON"], PLAIN / "fev_scores.py", file.name
        return json.loads(measure(*peer).output)


def compare_with_fev(folder: Path) -> None:
    forget_scores(folder)
    began = time.perf_counter()
    scores = harness.scores(folder, metrics=SHARED_METRICS)
    ours, theirs, worst = time.perf_counter() - began, 0.0, 0.0
    means = scores.drop_duplicates(["model", "config", "series"]).groupby(["model", "config"])
    store, stands_for = Store.open(folder), {e[0]: len(e) for e in (WITH_QUANTILES, POINT_ONLY)}
    for result in read_results(store).cells.values():
        if (entry := result.entry) in stands_for:
            config, peer = result.task.definition.config, with_fev(store, result)
            theirs += stands_for[entry] * peer["seconds"]
            print(f"fev, {entry} on {config}: {peer['seconds']:.1f} s", flush=True)
            for metric in peer.keys() & {"mase", "mae", "sql"} if config.startswith("h") else ():
                worst = max(worst, abs(means[metric].mean()[entry, config] / peer[metric] - 1))
    assert worst < 1e-6, worst
    print(f"Hourly MASE, MAE and SQL agree to {worst:.0e}.")
    print(f"10 entries: ours {ours:.1f} s, fev {theirs:.0f} s, {theirs / ours:.0f} times as fast")


if __name__ == "__main__":
    results, parts = Path(sys.argv[1]), sys.argv[2:] or ["ours", "fev"]
    if not any(results.glob("runs/*")):
        build(results)
    if "ours" in parts:
        time_commands(results)
    if "fev" in parts:
        compare_with_fev(results)
