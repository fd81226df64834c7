"""The conformance suite: the built-in models pass it, and `harness check` runs it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from harness.catalog.entries import Entry
from harness.checking import inputs
from harness.checking.estimate import estimate
from harness.checking.findings import Finding, largest_gap
from harness.checking.trial import Trial, Trials
from harness.results.forecasts import Answers

Values = NDArray[np.float64]
# As a share of a series' range. Float32 sums differ with the size of the batch.
TOLERANCE = 1e-4


def check_entry(entry: Entry, trials: Trials) -> Iterator[Finding]:
    series = inputs.series()
    task = inputs.make_task("the conformance inputs", inputs.USUAL, series)
    trial = trials.run(entry, task)
    offline = " with no network" if "network" in trial.outcome.isolation else ""
    started = Finding(f"start{offline}, handshake", "pass")
    if trial.answers is None:
        yield from [started] if trial.outcome.hello else []
        yield _unfinished("schema" if trial.outcome.hello else started.check, trial)
        if trial.log:
            trials.progress.note(f"The end of its log:\n{trial.log[-2000:]}")
        return
    yield started
    yield Finding("schema", "pass")
    points = dict(zip(series, trial.answers.point, strict=True))
    forecasts_zero = not np.any(trial.answers.point)
    for name in series:
        if name not in (*inputs.NOISE, inputs.LOW_SWING):
            yield _plausible(name, points, forecasts_zero)
    yield from _quantiles(trial.answers, trial.outcome.quantile_levels)
    yield from _repeatable(entry, trials)

    check = "a horizon longer than the context"
    ordinary = {inputs.ORDINARY: series[inputs.ORDINARY]}
    long = trials.run(entry, inputs.make_task(check, inputs.LONG_HORIZON, ordinary))
    if long.answers is None:
        yield _unfinished(check, long, skip_allowed=True)
    else:
        finding = _plausible(inputs.ORDINARY, {inputs.ORDINARY: long.answers.point}, forecasts_zero)
        yield finding._replace(check=check)
    yield estimate(trial.outcome, task)


def _unfinished(check: str, trial: Trial, skip_allowed: bool = False) -> Finding:
    skipped = skip_allowed and trial.outcome.status == "skipped"
    return Finding(check, "skip" if skipped else "fail", trial.outcome.message or "")


def _plausible(name: str, points: dict[str, Values], forecasts_zero: bool) -> Finding:
    values, point = inputs.series()[name], points[name]
    if np.isnan(point).any():
        return Finding(name, "fail", "It gave up on a window. Fall back to a simple forecast.")
    room = np.ptp(values) or 0.1 * values[0] + 1
    low, high = values.min() - room, values.max() + room
    if not forecasts_zero and not low <= point.min() <= point.max() <= high:
        return Finding(
            name,
            "warn",
            f"It forecasts {point.min():.13g} to {point.max():.13g} for values from "
            f"{values.min():.13g} to {values.max():.13g}. Check how it scales a context.",
        )
    if name in inputs.HIGH_SWINGS:
        expected, kept = (np.ptp(points[n], axis=1).mean() for n in (inputs.LOW_SWING, name))
        if expected > 20 and kept < expected / 4:
            return Finding(
                name,
                "warn",
                "The swing is lost. Take the level off in float64, as toolkit.levels does.",
            )
    return Finding(name, "pass")


def _quantiles(answers: Answers, levels: list[float]) -> Iterator[Finding]:
    if not levels:
        yield Finding("quantiles", "skip", "It gives point forecasts only.")
        return
    series = inputs.series()
    noise = [list(series).index(name) for name in inputs.NOISE]
    quantiles = answers.quantiles[noise]
    crossed = float((np.diff(quantiles, axis=2) < 0).mean())
    advice = f"{crossed:.0%} of neighbouring quantiles cross. Give them from low to high."
    yield (
        Finding("quantile order", "fail" if crossed > 0.5 else "warn", advice)
        if crossed > 0.01
        else Finding("quantile order", "pass")
    )
    truth = np.array([series[name][inputs.USUAL.test_start :] for name in inputs.NOISE])
    below = (truth.reshape(len(noise), -1, 1, inputs.USUAL.horizon) <= quantiles).mean((0, 1, 3))
    worst = int(np.abs(below - levels).argmax())
    detail = f"On noise, {below[worst]:.0%} of values lie under its {levels[worst]} quantile."
    off = abs(below[worst] - levels[worst]) > 0.2
    yield Finding("quantile labels", "warn" if off else "pass", detail if off else "")


def _repeatable(entry: Entry, trials: Trials) -> Iterator[Finding]:
    """Two processes fit on the same histories and answer the same first request.

    The second request holds every series for one of them, and a single series for the other.
    """
    seeds, batch = "the same seed twice", "one series alone and in company"
    company = inputs.series(inputs.APART.end)
    points = []
    for config, series in (("in company", company), ("alone", inputs.ordinary_left_alone())):
        trial = trials.run(entry, inputs.make_task(f"one series {config}", inputs.APART, series))
        if trial.answers is None:
            yield _unfinished(batch, trial)
            return
        points.append(trial.answers.point[list(series).index(inputs.ORDINARY)])
    same_request, other_request = (
        largest_gap(first, second, company[inputs.ORDINARY][None])
        for first, second in zip(*points, strict=True)
    )
    if same_request > TOLERANCE:
        yield Finding(seeds, "fail", "Two runs differ. Seed every generator from the hello's seed.")
        yield Finding(batch, "skip", "It cannot be told while runs differ.")
        return
    yield Finding(seeds, "pass")
    if other_request <= TOLERANCE:
        yield Finding(batch, "pass")
        return
    yield Finding(
        batch,
        "fail",
        f"Its forecast moves by {other_request:.2%} of the series' range with the batch or its "
        "order. Use no statistics across windows, and seed random draws per window.",
    )
