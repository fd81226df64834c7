"""Running a stored cell again: as it was, or disguised, to see whether it knew the answers."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from harness.catalog.entries import Entry
from harness.checking.findings import Finding, largest_gap
from harness.checking.trial import Trials
from harness.results.forecasts import Answers, as_scored
from harness.results.stored_cell import StoredCell
from harness.scoring.comparison import Truth
from harness.suites.blocks import values_and_windows
from harness.suites.task import Task

# As a share of a series' range. Float32 sums differ between processors.
TOLERANCE = 1e-3
PROBED_SERIES = 16
SUSPICIOUS_RATIO = 1.5
FLAGGED = "FLAGGED"


def rerun(entry: Entry, cell: StoredCell, stored: Answers, trials: Trials) -> Finding:
    trial = trials.run(entry, cell.task, cell.planned.seed)
    if trial.answers is None:
        return Finding("rerun", "fail", f"It did not finish: {trial.outcome.message}")
    fresh, panel = trial.answers, cell.task.panel
    own_values = map(panel.series, range(len(panel.names)))
    series = np.array([(np.nanmin(values), np.nanmax(values)) for values in own_values])
    gap = largest_gap(stored.point, fresh.point, series)
    if stored.quantiles.size and stored.quantiles.shape == fresh.quantiles.shape:
        gap = max(gap, largest_gap(stored.quantiles, fresh.quantiles, series))
    then, now = (
        np.array([*o.streamed_scores.values()], float) for o in (cell.outcome, trial.outcome)
    )
    if not np.allclose(then, now, rtol=TOLERANCE, equal_nan=True):
        return Finding("rerun", "fail", "The scores that were taken as it ran are not the same.")
    detail = f"The forecasts differ by at most {gap:.1e} of a series' range."
    for what in ("source", "device"):
        if getattr(trial.outcome, what) != getattr(cell.outcome, what):
            detail += f" The {what} is not the one that it first ran with."
    return Finding("rerun", "pass" if gap <= TOLERANCE else "fail", detail)


def probe(
    entry: Entry, cell: StoredCell, stored: Answers, trials: Trials, random: Generator
) -> Finding:
    """An honest model does about as well on a series in other units, some weeks later."""
    task = cell.task
    count = max(PROBED_SERIES, task.definition.channels)
    rows = np.sort(random.permutation(len(task.panel.names))[:count])
    factors = random.uniform(1.5, 4, len(rows)) ** random.choice([-1, 1], len(rows))
    weeks = int(random.integers(1, 9))
    trial = trials.run(entry, _disguised(task, rows, factors, weeks), cell.planned.seed)
    if trial.answers is None:
        return Finding("probe", "warn", f"It failed on disguised series: {trial.outcome.message}")

    actual = Truth(*values_and_windows(task, rows), task.definition.season).actual

    def error(point: NDArray[np.float64]) -> NDArray[np.float64]:
        # A window given up on counts as a forecast of 0. The floor keeps a perfect score finite.
        errors = np.abs(np.nan_to_num(as_scored(point, task)) - actual) + 1e-3 * np.abs(actual)
        return np.nansum(errors, axis=(1, 2))

    before, after = error(stored.point[rows]), error(trial.answers.point / factors[:, None, None])
    moving = np.nansum(np.abs(actual), axis=(1, 2)) > 0
    if not moving.any():
        return Finding("probe", "skip", "The sampled series are all zero in the test part.")
    ratio = float(np.exp(np.log(after[moving] / before[moving]).mean()))
    detail = f"Its error is {ratio:.2f} times as large on {moving.sum()} disguised series."
    if ratio > SUSPICIOUS_RATIO:
        return Finding("probe", "warn", f"{FLAGGED}: {detail} It may have memorised the answers.")
    return Finding("probe", "pass", detail)


def _disguised(
    task: Task, rows: NDArray[np.int64], factors: NDArray[np.float64], weeks: int
) -> Task:
    scaled = task.panel.part(rows).scaled(factors)
    definition = replace(task.definition, config=f"{task.definition.config}, disguised")
    return Task(definition, replace(scaled, times=scaled.times + np.timedelta64(weeks, "W")))
