"""The user's own data as a suite."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from harness.data.panel import Panel
from harness.data.tables.dataset import Account, Dataset, read_dataset
from harness.data.tables.names import listed, quoted
from harness.data.tables.steps import DAY, WEEK
from harness.data.workdays import Calendar, find_calendar
from harness.errors import HarnessError
from harness.hashing import digest
from harness.progress import Progress
from harness.suites.own_behaviours import chosen_series, find_behaviours
from harness.suites.own_options import OwnOptions
from harness.suites.own_split import split
from harness.suites.size import within_size
from harness.suites.task import ALL_SERIES, Definition, Task

if TYPE_CHECKING:
    from harness.data.behaviour.profile import Profile


@dataclass(frozen=True, eq=False)
class OwnData:
    """`source` is a path or a data frame."""

    source: object
    options: OwnOptions
    dataset: Dataset
    calendar: Calendar

    @classmethod
    def read(cls, source: object, options: OwnOptions, progress: Progress) -> "OwnData":
        dataset = read_dataset(source, options)
        progress.note(dataset.label)
        _tell(progress, dataset.account)
        calendar = find_calendar(options.holidays, dataset.panel.times)
        if options.holidays:
            dataset = _with_holidays(dataset, calendar, progress)
        return cls(source, options, dataset, calendar)

    @property
    def name(self) -> str:
        """A file is known by its place, and a frame by its series, whatever their values."""
        if self.options.name:
            return self.options.name
        if not isinstance(self.source, Path):
            return f"frame@{digest(self.dataset.panel.names, self.options.target)[:6]}"
        path = self.source.resolve()
        stem = os.fsencode(path.name).decode(errors="replace")
        return f"{stem}@{digest(str(path), self.options.target)[:6]}"

    def profile(self, as_published: bool = False) -> "Profile":
        from harness.data.behaviour.profile import Profile  # SciPy takes a while to import

        dataset, working = self.dataset, None
        if as_published:
            working = self.calendar.is_working_as_published(dataset.panel.times)
        elif dataset.local_times is not None:
            working = self.calendar.is_working(dataset.local_times)
        seconds = WEEK // 5 if dataset.step.workdays else dataset.step.seconds
        return Profile(dataset.panel, seconds, working)

    def task(self, progress: Progress) -> Task:
        dataset, options = self.dataset, self.options
        season = options.season or dataset.step.season
        cut = split(dataset, season, options)
        self._refuse(cut.short)
        windows = within_size(cut.windows, len(cut.panel.names), options.multivariate)
        clip_at_zero, clipping = self._clipping()
        account = [("season", f"{season:,} steps (--season)"), *cut.account, ("clip", clipping)]
        if cut.short:
            account.append(("left out", f"too short: {listed(cut.short)}"))
        _tell(progress, account)
        names, size = dataset.panel.names, dataset.panel.values.size
        behaviours, line = find_behaviours(self.profile, names, size, options, progress)
        _tell(progress, [("labels", line)])
        chosen = chosen_series(names, behaviours, options)
        members = set(chosen) - cut.short.keys()
        panel = _members_only(cut.panel, members)
        origins = windows.first_origins(panel.extents[0])
        dataset.seal.check(panel, origins, windows.origins[-1], uses_dates=bool(options.holidays))
        context = windows.context or cut.usual_lookback or "all"
        variants = {
            f"_stride_{windows.stride}": windows.stride,
            "_joint": options.multivariate,
            "_ends": cut.by_ends,
        }
        definition = Definition(
            suite=self.name,
            config=f"{dataset.step}_{context}_{windows.horizon}"
            + "".join(suffix for suffix, holds in variants.items() if holds),
            windows=windows,
            season=season,
            step_seconds=dataset.step.seconds,
            benchmarks={ALL_SERIES: panel.names},
            expected={ALL_SERIES: len(chosen)},
            clip_at_zero=clip_at_zero,
            channels=len(panel.names) if options.multivariate else 1,
            usual_lookback=cut.usual_lookback,
            metrics=["mae_norm", "mse_norm", "mae", "rmse"] if options.multivariate else [],
            behaviours={b: [n for n in shown if n in members] for b, shown in behaviours.items()},
            step_days=list(dataset.step.days),
            workdays=dataset.step.workdays,
            utc_offset_seconds=_calendar_offset(dataset),
        )
        return Task(definition, panel)

    def _clipping(self) -> tuple[bool, str]:
        """Whether forecasts are clipped at zero, and a line that says so."""
        clip, why = self.options.clip, ""
        # Only scoring clips, so no request depends on the test values that this looks at.
        if not clip and np.fmin.reduce(self.dataset.panel.values, None) < 0:
            clip, why = "none", ", as some values are negative"
        if clip == "none":
            return False, f"forecasts not clipped at zero{why} (--clip)"
        return True, "forecasts clipped at zero (--clip)"

    def _refuse(self, short: dict[str, str]) -> None:
        others = len(self.dataset.panel.names) - len(short)
        if short and not (self.options.partial and others):
            name, fault = next(iter(short.items()))
            alike = f", and {len(short) - 1:,} more are too short" if len(short) > 1 else ""
            partial = f"Add --partial to run the other {others:,}, move" if others else "Move"
            raise HarnessError(
                f"{self.dataset.label}: the series {quoted(name)} is too short: it {fault}{alike}. "
                f"{partial} the split with --windows, give a smaller --season, or give --gaps zero "
                "if a step with no value had no traffic."
            )


def _tell(progress: Progress, account: Account) -> None:
    progress.note("\n".join(f"  {topic:<9}{line}" for topic, line in account))


def _with_holidays(dataset: Dataset, calendar: Calendar, progress: Progress) -> Dataset:
    """One more future covariate. The task names no country, or Prophet would count them twice."""
    if dataset.local_times is None or dataset.step.seconds > DAY:
        raise HarnessError("--holidays needs dates, and steps of a day or less. Drop it.")
    panel, marks = dataset.panel, calendar.is_holiday(dataset.local_times)
    days = len(np.unique(dataset.local_times[marks].astype("M8[D]")))
    _tell(progress, [("holidays", f"{days:,} in the span, as a future covariate (--holidays)")])
    return replace(dataset, panel=panel.with_clock_covariate(marks.astype(float)))


def _calendar_offset(dataset: Dataset) -> int:
    """How far local time is ahead of UTC, where steps follow a calendar.

    With the largest offset, a midnight stays on its date in summer and in winter.
    """
    if dataset.local_times is None or not (dataset.step.months or dataset.step.workdays):
        return 0
    return int((dataset.local_times - dataset.panel.times).max() // np.timedelta64(1, "s"))


def _members_only(panel: Panel, members: set[str]) -> Panel:
    if not members:
        raise HarnessError("All the chosen series are too short. Drop --benchmark and --sample.")
    if len(members) == len(panel.names):
        return panel
    return panel.part(np.flatnonzero([name in members for name in panel.names]))
