"""Every entry's loss on every series under one metric, and the rules that make it fair."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.errors import HarnessError
from harness.results.table import UNIT, Results
from harness.scoring.comparison import Values, ratio
from harness.scoring.lines import Line, caveats_of
from harness.scoring.metrics import IDLE, Metric
from harness.scoring.scores import ALL_CHANNELS
from harness.suites.rules import Rules

BASELINE = "seasonal-naive"
# Fewer series say too little of their own spread, and too often agree by chance.
MIN_SERIES = 8


@dataclass(frozen=True, eq=False)
class Contest:
    """A unit is a series in one benchmark and config. `loss` and `score` are (unit, line), and
    average the seeds. A failure is an infinite loss, and a missing result NaN.

    A unit stands for `channels` series, which is more than 1 if the metric scores whole datasets.
    The units on which the metric is undefined are left out for everyone, and counted.
    """

    metric: Metric
    rules: Rules
    lines: list[Line]
    config: NDArray[np.object_]
    benchmark: NDArray[np.object_]
    series: NDArray[np.object_]
    channels: NDArray[np.int64]
    idle: NDArray[np.bool_]
    loss: Values
    score: Values
    undefined: int = 0

    @cached_property
    def series_count(self) -> int:
        """The distinct series, whatever number of configs and benchmarks each is in."""
        is_dataset = self.series == ALL_CHANNELS
        names = np.where(is_dataset, self.benchmark, self.series)
        return int(self.channels[~pd.Index(names).duplicated()].sum())

    @cached_property
    def ranked(self) -> list[int]:
        """The lines that are ranked."""
        return [index for index, line in enumerate(self.lines) if line.ranked]

    @cached_property
    def ranks(self) -> Values:
        """(unit, ranked line)."""
        return ranks_of(self.loss[:, self.ranked])

    @cached_property
    def best(self) -> NDArray[np.bool_]:
        """(unit, ranked line): who is first, alone or tied. A failure never is."""
        first = self.ranks == self.ranks.min(axis=1, keepdims=True, initial=np.inf)
        return first & np.isfinite(self.loss[:, self.ranked])

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """(unit, place): the ranked and the reference lines, from the least loss to the most."""
        entries = {self.lines[index].name for index in self.ranked}
        references = [
            index
            for index, line in enumerate(self.lines)
            if line.reference and line.name not in entries
        ]
        lines = np.array([*self.ranked, *references], np.intp)
        return lines[self.loss[:, lines].argsort(axis=1, kind="stable")]

    @cached_property
    def weights(self) -> Values:
        """Each unit's share in an average.

        Either the series weigh the same, and so do the configs of each. Or the benchmarks do, and
        so do the configs of each and the series of each of those.
        """
        if self.rules.equal_weights == "series":
            series = pd.factorize(self.series)[0]
            units_of_each = np.bincount(series)
            return 1 / (len(units_of_each) * units_of_each[series])
        weights = np.zeros(len(self.series))
        benchmarks = set(self.benchmark)
        for benchmark in benchmarks:
            members = self.benchmark == benchmark
            configs = pd.factorize(self.config[members])[0]
            sizes = np.bincount(configs)
            weights[members] = 1 / (len(benchmarks) * len(sizes) * sizes[configs])
        return weights

    @cached_property
    def for_skill(self) -> "Contest":
        """Without the idle series, whose ratios of two tiny errors would decide the mean."""
        return self.within(~self.idle) if self.idle.any() else self

    @cached_property
    def baseline(self) -> Values:
        """Seasonal naive's loss: that of the reference line where there is one."""
        loss = np.full(len(self.series), np.nan)
        for index, line in enumerate(self.lines):
            if line.name == BASELINE:
                ours = self.loss[:, index]
                loss = np.where(np.isfinite(ours) & (line.reference | np.isnan(loss)), ours, loss)
        return loss

    def mean(self, values: Values) -> Values:
        """The weighted average over the units."""
        if not len(values):
            return np.full(values.shape[1:], np.nan)
        return np.einsum("u,u...->...", self.weights, values)

    def within(self, kept: NDArray[np.bool_]) -> "Contest":
        by_unit = (*UNIT, "channels", "idle", "loss", "score")
        return replace(self, **{name: getattr(self, name)[kept] for name in by_unit})

    def groups(self) -> dict[tuple[str, str], "Contest"]:
        """The contest on each config and benchmark."""
        keys = dict.fromkeys(zip(self.config, self.benchmark, strict=True))
        return {(c, b): self.within((self.config == c) & (self.benchmark == b)) for c, b in keys}

    def label(self, index: int) -> str:
        """A line's name, told apart from an entry's if both exist."""
        line = self.lines[index]
        twice = line.reference and sum(other.name == line.name for other in self.lines) > 1
        return f"{line.name} (reference)" if twice else line.name


def wins(ours: Values, theirs: Values) -> Values:
    """1 where our loss is lower, and a half for a tie."""
    return (ours < theirs) + 0.5 * (ours == theirs)


def ranks_of(loss: Values) -> Values:
    """Within each row, 1 is best and ties share their mean rank."""
    ranks = np.full(loss.shape, 0.5)
    for rival in loss.T:
        ranks += wins(rival[:, None], loss)
    return ranks


def log_ratios(ours: Values, theirs: Values) -> Values:
    """Of two losses, clipped to [0.01, 100]. Equal losses, such as 0 and 0, have the ratio 1."""
    with np.errstate(all="ignore"):
        quotient = np.where(ours == theirs, 1, ours / theirs)
    return np.log(np.where((ours < 0) | (theirs < 0), np.nan, quotient).clip(0.01, 100))


def skill(mean_log_ratio: Values) -> Values:
    """1 less the geometric mean of the ratios."""
    return 1 - np.exp(mean_log_ratio)


def hold_contest(results: Results, metric: Metric) -> Contest:
    """The results must have been scored by this metric."""
    rows, has_metric = results.rows, results.has(metric.name)
    if not has_metric.any():
        raise HarnessError(
            f"Imported results have no {metric.name}. "
            f"Choose from: {', '.join(results.imported_metrics)}."
        )
    unit, units = _numbered(
        rows.assign(series=ALL_CHANNELS) if metric.spans_channels else rows, UNIT
    )
    line, (names, references) = _numbered(rows, ["model", "reference"])
    shape = len(units[0]), len(names)
    place = unit * shape[1] + line

    def total(values: NDArray[np.generic], kept: NDArray[np.bool_]) -> Values:
        """(unit, line): the sum over the kept rows."""
        sums = np.bincount(place[kept], values[kept].astype(float), shape[0] * shape[1])
        return sums.reshape(shape).astype(float)

    def count(kept: NDArray[np.bool_]) -> Values:
        return total(kept, kept)

    def for_any_line(kept: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.bincount(unit[kept], minlength=shape[0]) > 0

    values, was_run = rows[metric.name].to_numpy(), (rows["source"] == "run").to_numpy()
    tried = has_metric & (rows["status"] != "skipped").to_numpy()
    failed = (rows["status"] == "failed").to_numpy()
    runs, channels = count(tried), np.ones(shape[0], np.int64)
    runs[count(~tried) > 0] = 0  # skipping a bad seed must not leave the good ones
    if metric.spans_channels:  # nor may a score on some of the channels stand for all
        channels = np.bincount(unit[~rows.duplicated(UNIT).to_numpy()])
        held = count(~rows.duplicated(["model", "reference", *UNIT]).to_numpy())
        runs[held < channels[:, None]] = 0
    with np.errstate(all="ignore"):
        score = ratio(total(values, tried), runs)
        loss = _rounded(ratio(total(metric.loss(values), tried), runs))
    loss[(runs > 0) & np.isnan(loss)] = np.inf

    # A score computed from forecasts has the say: an imported one may be a stand-in for undefined.
    answered, valued = tried & ~failed, ~np.isnan(values)
    judges = answered & (was_run | ~for_any_line(answered & was_run)[unit])
    defined = for_any_line(judges & valued)
    # Where all failed, nothing says that it is undefined, and leaving it out would flatter them.
    defined |= for_any_line(tried & was_run) & ~for_any_line(answered)
    complete = (runs > 0) & (count(tried & failed) == 0)
    idle: NDArray[np.bool_] = np.zeros(shape[0], bool)
    if IDLE.name in rows and not metric.spans_channels:
        idle = for_any_line(rows[IDLE.name].to_numpy() == 1)
        if idle[defined].all():  # they can outweigh no others
            idle = np.zeros_like(idle)

    lines, source_ids = [], rows["source_id"].to_numpy()
    for index, (name, reference) in enumerate(zip(names, references, strict=True)):
        own = line == index
        source = "run" if was_run[own].all() else "mixed" if was_run[own].any() else "imported"
        lacks = _lacks(units, runs[:, index] == 0, complete[:, index])
        if not has_metric[own].all():
            lacks = f"has no {metric.name}"
        caveats = caveats_of(results, pd.unique(source_ids[own]).tolist())
        coverage = float(complete[:, index].mean())
        lines.append(Line(name, reference, source, coverage, lacks, caveats))
    undefined = int((complete.any(axis=1) & ~defined).sum())
    config, benchmark, series = units
    contest = Contest(
        metric, results.rules, lines, config, benchmark, series, channels, idle, loss, score
    )
    return replace(contest.within(defined), undefined=undefined)


def _numbered(
    table: pd.DataFrame, names: list[str]
) -> tuple[NDArray[np.int64], list[NDArray[np.object_]]]:
    """Each row's number among the sorted, distinct values of these columns, and those values."""
    key = np.zeros(len(table), np.int64)
    for name in names:
        codes, distinct = pd.factorize(table[name], sort=True)
        key = key * len(distinct) + codes
    _, first, numbers = np.unique(key, return_index=True, return_inverse=True)
    return numbers, [table[name].take(first).to_numpy(object) for name in names]


def _rounded(loss: Values) -> Values:
    """To 12 digits, so that the order of a sum never breaks a tie."""
    fraction, exponent = np.frexp(loss)
    return np.ldexp(np.round(fraction * 2**40), exponent - 40)


def _lacks(
    units: list[NDArray[np.object_]], missing: NDArray[np.bool_], complete: NDArray[np.bool_]
) -> str | None:
    if not missing.any():
        return None if complete.any() else "failed everywhere"
    config, benchmark, _ = units
    parts = []
    for name in dict.fromkeys(config[missing]):
        absent = [
            group if missing[(config == name) & (benchmark == group)].all() else f"part of {group}"
            for group in dict.fromkeys(benchmark[missing & (config == name)])
        ]
        parts.append(name if missing[config == name].all() else f"{', '.join(absent)} on {name}")
    return f"lacks {'; '.join(parts)}"
