"""How series behave."""

from typing import TYPE_CHECKING, Any, Literal, Unpack, get_args

import pandas as pd

from harness.choices import choose, choose_one
from harness.errors import HarnessError
from harness.options import DataOptions, flag
from harness.progress import Progress
from harness.suites import rules_of, suite_name
from harness.suites.choice import given_options, is_own, named_suite, own_data
from harness.suites.own_options import OwnOptions, is_given

if TYPE_CHECKING:
    from harness.data.behaviour.profile import Profile

WorkingHours = Literal["local", "published"]


def profile(
    *,
    working_hours: WorkingHours | None = None,
    characteristics: bool = False,
    progress: bool = True,
    **data_options: Unpack[DataOptions],
) -> pd.DataFrame:
    """NetTS's five behaviour scores. The arguments are those of `harness profile`.

    There is a row for each series and step. `behaviours` lists those that a series shows, and
    `selected` those for whose benchmark it was sampled. With `characteristics`, and on the suites
    of TFB and LSTNet, it gives TFB's six characteristics instead.
    """
    from harness.data.behaviour.selection import CRITERIA, SAMPLE_SIZE, qualifiers, sampled
    from harness.data.tables.steps import Step

    given, reporter = given_options(data_options, DataOptions), Progress(progress)
    reading = working_hours and choose_one("--working-hours", working_hours, get_args(WorkingHours))
    own, step = is_own(given), None
    if characteristics or (
        not own and rules_of(suite_name(given.get("suite"))).has_characteristics
    ):
        # A built-in suite's benchmarks choose its series. Those of own data are behaviours.
        unused = {"working_hours": reading, "sample": given.get("sample")}
        unused["benchmarks"] = own and given.get("benchmarks")
        if extra := [flag(option) for option, value in unused.items() if is_given(value)]:
            raise HarnessError(f"TFB's characteristics have no use for {extra[0]}. Drop it.")
        return _characteristics(given, reporter)
    if own:
        data = own_data(given, reporter)
        step = str(data.dataset.step)
        name, options, profiles = data.name, data.options, [data.profile(reading == "published")]
    else:
        options = OwnOptions.checked({key: given.pop(key) for key in {"sample"} & given.keys()})
        name, profiles = _suite_profiles(given, reading, reporter)
    wanted = choose("benchmark", options.benchmarks, [*CRITERIA, "other"]) or CRITERIA
    size, tables = options.sample or SAMPLE_SIZE, []
    for item in profiles:
        scores = item.scores(reporter)
        shown = {behaviour: qualifiers(scores, behaviour) for behaviour in CRITERIA}
        selected = {b: sampled(names, size, not own) for b, names in shown.items() if b in wanted}
        scores.insert(0, "step", step or str(Step(item.step_seconds)))
        scores["behaviours"], scores["selected"] = (_lists(scores, g) for g in (shown, selected))
        tables.append(scores.reset_index())
    table = pd.concat(tables, ignore_index=True)
    table.attrs = {
        "title": f"{name}: behaviour scores",
        "number_format": ".3f",
        "notes": [
            "A score is empty where the series is too idle, too busy or too short for it.",
            f"Of the series that show a behaviour, up to {size} are selected (--sample).",
        ],
    }
    return table


def _characteristics(given: dict[str, Any], progress: Progress) -> pd.DataFrame:
    """A row for each dataset of channels, or else for each series and for them all together."""
    from harness.data.behaviour.characteristics import characteristics, has_correlation

    groups: dict[str, Any] = {}
    together = None
    if is_own(given):
        panel = own_data(given, progress).dataset.panel
        groups = {name: [panel.series(row)] for row, name in enumerate(panel.names)}
        together = [values for (values,) in groups.values()] if len(groups) > 1 else None
    else:
        named = named_suite(given)
        for task in named.suite.tasks(named.selection, progress):
            series = {name: task.panel.series(row) for row, name in enumerate(task.panel.names)}
            if task.definition.channels > 1:
                groups[next(iter(task.definition.benchmarks))] = list(series.values())
            else:
                groups |= {name: [values] for name, values in series.items()}
    found: list[dict[str, Any]] = []
    with progress.bar("Computing the characteristics", len(groups)) as advance:
        for name, channels in groups.items():
            found.append({"series": name, "channels": len(channels), **characteristics(channels)})
            advance(1)
    if together is not None:
        means = characteristics(together, alone=found)
        found.append({"series": "all channels", "channels": len(together), **means})
    table = pd.DataFrame(found)
    notes = ["Correlation needs the extra netts-harness[catch22], which is GPL."]
    table.attrs = {"title": "TFB's characteristics", "notes": notes * (not has_correlation())}
    return table


def _lists(scores: pd.DataFrame, groups: dict[str, list[str]]) -> list[str]:
    members = {group: set(names) for group, names in groups.items()}
    return [" ".join(g for g in members if name in members[g]) for name in scores.index]


def _suite_profiles(
    given: dict[str, Any], reading: str | None, progress: Progress
) -> tuple[str, list["Profile"]]:
    """One for each resolution."""
    from harness.data.behaviour.profile import Profile
    from harness.data.tables.stamps import wall_clock
    from harness.data.tables.zones import find_zone
    from harness.data.workdays import find_calendar

    named = named_suite(given)
    tasks = {task.panel.digest: task for task in named.suite.tasks(named.selection, progress)}
    profiles = []
    for task in tasks.values():
        times = task.panel.times
        calendar = find_calendar(task.definition.country, times)
        if (reading or named.suite.working_hours) == "published":
            working = calendar.is_working_as_published(times)
        else:
            wall = wall_clock(times.astype("int64"), find_zone(named.suite.time_zone))
            working = calendar.is_working(wall.astype("M8[us]"))
        profiles.append(Profile(task.panel, task.definition.step_seconds, working))
    return named.name, profiles
