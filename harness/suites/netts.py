"""The NetTS suite: five diagnostic benchmarks on CESNET-TimeSeries24."""

import shlex
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from harness.data.cesnet import cache, dataset, local, published
from harness.data.cesnet.query import Query
from harness.data.croissant import Credit
from harness.data.panel import Panel
from harness.data.sizes import size_text
from harness.errors import HarnessError
from harness.progress import Progress
from harness.suites.rules import Group, Rules
from harness.suites.suite import Selection, Suite
from harness.suites.task import Definition, Task
from harness.suites.windows import Windows

# Starts the name of a suite of other series or columns than NetTS's own.
VARIANT_PREFIX = "cesnet-"


@dataclass(frozen=True)
class Resolution:
    aggregation: str
    step_seconds: int
    season: int
    train_end: int
    test_start: int
    steps: int


RESOLUTIONS = {
    "h": Resolution("1_hour", 3600, 24, 4030, 5374, 6718),
    "m": Resolution("10_minutes", 600, 144, 24178, 32238, 40298),
}


def selected_series(resolution: Resolution) -> dict[str, list[str]]:
    """The names of each benchmark's series."""
    table = tomllib.loads(Path(__file__).with_name("netts_series.toml").read_text("utf-8"))
    return {
        benchmark: [f"{level}/{number}" for level, numbers in levels.items() for number in numbers]
        for benchmark, levels in table[resolution.aggregation].items()
    }


def _published_series(other_configs: Iterable[str]) -> dict[Group, list[str]]:
    members = {key: selected_series(resolution) for key, resolution in RESOLUTIONS.items()}
    return {
        (config, benchmark): names
        for config in (*SUITE.configs, *other_configs)
        for benchmark, names in members[config.partition("_")[0]].items()
    }


def queries(selection: Selection) -> dict[str, Query]:
    """What the selection needs of the dataset, by the key of the resolution."""
    needed = {}
    for key in dict.fromkeys(key for key, _, _ in selection.shapes().values()):
        resolution = RESOLUTIONS[key]
        names = {name for members in _groups(selection, resolution).values() for name in members}
        needed[key] = Query(
            resolution.aggregation, resolution.steps, _column(selection), tuple(sorted(names))
        )
    return needed


def _column(selection: Selection) -> str:
    return dataset.BYTES if selection.target is None else dataset.column_name(selection.target)


def _groups(selection: Selection, resolution: Resolution) -> dict[str, list[str]]:
    """Only NetTS's own series and column go by the names of its benchmarks."""
    column = _column(selection)
    if selection.series:
        if len(selection.benchmarks) < len(SUITE.benchmarks):
            raise HarnessError("--series and --benchmark both choose series. Drop one.")
        return {f"chosen_{column}": sorted(set(map(dataset.series_name, selection.series)))}
    selected, suffix = selected_series(resolution), "" if column == dataset.BYTES else f"_{column}"
    return {benchmark + suffix: selected[benchmark] for benchmark in selection.benchmarks}


def _tasks(selection: Selection, progress: Progress) -> list[Task]:
    # Other series or columns are a suite of their own, which no leaderboard mixes with NetTS.
    is_netts = not selection.series and _column(selection) == dataset.BYTES
    suite = "netts" if is_netts else VARIANT_PREFIX + _column(selection)
    panels = {key: _read(selection, query, progress) for key, query in queries(selection).items()}
    expected = {
        key: {name: len(names) for name, names in _groups(selection, RESOLUTIONS[key]).items()}
        for key in panels
    }
    absent = {
        config: expected[key]
        for config, (key, _, _) in selection.shapes().items()
        if panels[key] is None
    }
    tasks = []
    for config, (key, context, horizon) in selection.shapes().items():
        resolution = RESOLUTIONS[key]
        windows = Windows(
            context, horizon, resolution.train_end, resolution.test_start, resolution.steps
        )
        if (panel := panels[key]) is None:
            continue
        wanted, held = _groups(selection, resolution), set(panel.names)
        present = {b: [name for name in names if name in held] for b, names in wanted.items()}
        definition = Definition(
            suite=suite,
            config=config,
            windows=windows,
            season=resolution.season,
            step_seconds=resolution.step_seconds,
            benchmarks={benchmark: names for benchmark, names in present.items() if names},
            expected=expected[key],
            country="CZ",
            absent=absent,
        )
        tasks.append(Task(definition, panel))
    if not tasks:
        raise _nothing_found(selection)
    return tasks


def _read(selection: Selection, query: Query, progress: Progress) -> Panel | None:
    panel = local.read_panel(selection.data or cache.folder(), query, progress)
    missing = query.without(set(panel.names if panel else ()))
    if not missing.series:
        return panel
    lack = f"{selection.data or 'The cache'} lacks {missing.share_of(query)}"
    if selection.partial:
        progress.note(f"Partial: {lack}.")
        return panel
    if selection.data is None:
        if panel is None:
            raise _nothing_found(selection)
        fix = f"Fetch them with {_fetch_offer(selection)}"
    else:
        archives = ", ".join(f"{dataset.LEVELS[n].sources[-1]}.tar.gz" for n in missing.counts())
        fix = (
            f"Unpack {archives} from {dataset.RECORD} there, or drop --data and use "
            + _fetch_offer(selection)
        )
    rest = f", or add --partial to run the {len(panel.names)} that are present" if panel else ""
    raise HarnessError(f"{lack}, such as {missing.series[0]}. {fix}{rest}.")


def _nothing_found(selection: Selection) -> HarnessError:
    if selection.data is not None:
        return HarnessError(
            f"{selection.data} holds none of the chosen series. Give --data the folder that has "
            f"{local.FORMS}."
        )
    return HarnessError(
        f"The cache does not have this data yet. Fetch it with {_fetch_offer(selection)}, or give "
        f"--data the folder that has {local.FORMS}."
    )


def _fetch_offer(selection: Selection) -> str:
    """The command that gets what the cache lacks of this selection, and its cost."""
    words = ["harness", "data", "fetch", "netts"]
    for option, chosen, default in (
        ("--config", selection.configs, SUITE.configs),
        ("--benchmark", selection.benchmarks, SUITE.benchmarks),
        ("--series", selection.series, ()),
        ("--target", [_column(selection)], [dataset.BYTES]),
    ):
        if set(chosen) != set(default):
            words += [option, ",".join(chosen)]
    lacking = (cache.lacking(cache.folder(), query) for query in queries(selection).values())
    size = size_text(sum(map(published.download_bytes, lacking)))
    return f"`{shlex.join(words)}` (a download of up to {size})"


SUITE = Suite(
    "NetTS: ISP traffic from CESNET-TimeSeries24, hourly and at 10 minutes",
    ("h_168_24", "h_744_168", "m_288_144", "m_1008_144"),
    ("drift", "seasonal", "periodic_spaces", "workers", "random"),
    _tasks,
    time_zone="Europe/Prague",
    working_hours="published",
    rules=Rules(
        corpus="cesnet",
        credit=Credit(dataset.RECORD, dataset.LICENCE, dataset.CITATION),
        level_of=lambda name: name.partition("/")[0],
        published_series=_published_series,
    ),
)
