"""Where the user's series are split, and which are too short for that."""

from dataclasses import dataclass, replace

import numpy as np

from harness.data.panel import Panel
from harness.data.spans import Ints
from harness.data.tables.dataset import Account, Dataset
from harness.data.tables.names import listed, quoted
from harness.data.tables.stamps import shown
from harness.errors import HarnessError
from harness.suites.own_contexts import choose_contexts
from harness.suites.own_options import OwnOptions
from harness.suites.windows import Windows

_TEST_SHARE = 0.2
_LEAST_SEASONS = 2
_HORIZON_WITHOUT_SEASON = 12
# A series that ends before the last tenth of the test part is not on the same test as the others.
_LATE_END_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Split:
    """A panel with its windows. `short` says of each series that cannot be scored why not.

    `usual_lookback` stands in for the context where some series have not that much history.
    """

    panel: Panel
    windows: Windows
    short: dict[str, str]
    by_ends: bool
    usual_lookback: int | None = None
    reason: str = ""

    @property
    def account(self) -> Account:
        """How the series are cut, and what each model gets of them."""
        windows = self.windows
        count = f"{len(windows.origins):,} for each series"
        if windows.test_share:
            count = f"up to {count}, in its last fifth"
        if windows.context:
            context = f"{windows.context:,} (--context)"
        elif self.usual_lookback:
            context = f"{self.usual_lookback:,} or all that it has (--context)"
        else:
            context = "all history"
        if windows.training_context:
            context += f"; models that train get {windows.training_context:,}"
        cut = "each series at its own end" if self.by_ends else "all series at one time"
        forecasting = f"each forecasting {windows.horizon:,} steps (--horizon) from {context}"
        return [
            ("cut", f"{cut}{self.reason} (--cut)"),
            ("windows", f"{count} (--windows), {forecasting}"),
        ]


def split(dataset: Dataset, season: int, options: OwnOptions) -> Split:
    """At one time, unless the options or the series ask for each one's own end."""
    fixed, panel = options.strategy == "fixed", dataset.panel
    if (fixed and (options.windows or options.stride)) or (options.expanding and options.context):
        raise HarnessError(
            "--strategy fixed takes no --windows or --stride, and --expanding no --context."
        )
    if options.multivariate and options.cut == "ends":
        raise HarnessError("--multivariate needs its channels at the same times. Drop --cut ends.")
    firsts, ends = panel.extents
    may_choose = options.cut is None and not options.multivariate
    if options.cut == "ends" or (fixed and may_choose):
        if (ends[ends > 0] == panel.steps).all() and (fixed or not firsts.any()):
            return replace(_by_time(dataset, season, options), reason=", as all end together")
        return _by_ends(dataset, season, options)
    by_time = _by_time(dataset, season, options)
    test_start, end = by_time.windows.test_start, by_time.windows.end
    ending_early = ends < end - _LATE_END_SHARE * (end - test_start)
    lost = {panel.names[row] for row in np.flatnonzero(ending_early)} | by_time.short.keys()
    if lost and may_choose and (ends - firsts).max() >= _least_steps(season, options):
        by_ends = _by_ends(dataset, season, options)
        if saved := [name for name in panel.names if name in lost and name not in by_ends.short]:
            reason = f", as one time for all would lose all or part of the test of {listed(saved)}"
            return replace(by_ends, reason=reason)
    tested = ends[(ends > test_start) & (ends < end)] - test_start
    if not len(tested):
        return by_time
    reason = (
        f"; {len(tested):,} end early, and are scored on as few as {tested.min():,} of "
        f"{end - test_start:,} steps"
    )
    return replace(by_time, reason=reason)


def _by_time(dataset: Dataset, season: int, options: OwnOptions) -> Split:
    panel = dataset.panel
    windows = _windows(dataset, panel.steps, panel.steps, season, options)
    clock = panel.times if dataset.local_times is None else dataset.local_times
    split_at = f"the split at {shown(clock[windows.test_start].astype(np.int64))}"
    short = _too_short(panel, windows, season, split_at) | dataset.seal.unseen(windows.origins[0])
    windows, _ = choose_contexts(windows, np.array([windows.test_start]), season, options)
    return Split(panel, windows, short, by_ends=False)


def _by_ends(dataset: Dataset, season: int, options: OwnOptions) -> Split:
    """The windows are those of the median series. A shorter one has only the last of them."""
    panel = dataset.panel.aligned_at_ends()
    firsts, ends = panel.extents
    lengths = ends - firsts
    long_enough = lengths[lengths >= min(_least_steps(season, options), panel.steps)]
    median = int(np.quantile(long_enough, 0.5, method="higher"))
    windows = _windows(dataset, median, panel.steps, season, options)
    if len(windows.origins) > 1 and not options.windows:
        windows = replace(windows, test_share=_TEST_SHARE)
    short = _too_short(panel, windows, season, "its test part")
    # Only gaps that count as zeros hide a series, and with those all series end together.
    short |= dataset.seal.unseen(windows.origins[0] + dataset.panel.steps - panel.steps)
    histories = windows.first_origins(firsts) - firsts
    kept = [name not in short for name in panel.names]
    windows, usual_lookback = choose_contexts(
        windows, histories[kept] if any(kept) else histories, season, options
    )
    return Split(panel, windows, short, True, usual_lookback)


def _least_steps(season: int, options: OwnOptions) -> int:
    """What a series needs, where a default horizon is taken to be at its longest."""
    return _LEAST_SEASONS * season + (options.horizon or season) * (options.windows or 1)


def _windows(dataset: Dataset, steps: int, end: int, season: int, options: OwnOptions) -> Windows:
    """For a series of so many steps, with no context yet.

    The last fifth, in whole horizons, is the test part, and the fifth before it validates.
    """
    fifth = max(1, int(steps * _TEST_SHARE))
    horizon = options.horizon or min(season if season > 1 else _HORIZON_WITHOUT_SEASON, fifth)
    count = options.windows or max(1, round(steps * _TEST_SHARE / horizon))
    test = horizon if options.strategy == "fixed" else horizon * count
    if steps - test < _LEAST_SEASONS * season:
        firsts, ends = dataset.panel.extents
        name = dataset.panel.names[np.abs(ends - firsts - steps).argmin()]
        raise HarnessError(
            f"{dataset.label}: the series {quoted(name)} is too short. It has {steps:,} steps of "
            f"{dataset.step}, and needs {_LEAST_SEASONS} seasons of {season:,} before a test part "
            f"of {test:,}. Give a smaller --season, --horizon or --windows, or more data."
        )
    validation = min(max(fifth + 1, horizon), (steps - test) // 2)
    return Windows(None, horizon, end - test - validation, end - test, end, options.stride)


def _too_short(panel: Panel, windows: Windows, season: int, split_at: str) -> dict[str, str]:
    """The series that cannot be scored, and why."""
    least, (firsts, ends) = _LEAST_SEASONS * season, panel.extents
    origins: Ints = windows.first_origins(firsts)
    before = np.maximum(origins - panel.layout.starts, 0).tolist()
    faults = {}
    for row, name in enumerate(panel.names):
        history = panel.series(row)[: before[row]]
        if (count := np.count_nonzero(history == history)) < least:
            faults[name] = f"needs {least:,} values before {split_at}, and has {count:,}"
        elif ends[row] <= origins[row]:
            faults[name] = f"has no value after {split_at}"
    return faults
