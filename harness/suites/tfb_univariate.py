"""TFB's 8,068 unrelated series, each forecast once, at its end."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from harness.choices import choose
from harness.data.panel import Panel, Times, Values
from harness.data.tables.steps import DAY, HOUR, MONTH, WEEK
from harness.errors import HarnessError
from harness.progress import Progress
from harness.suites.rules import Rules
from harness.suites.suite import Selection, Suite
from harness.suites.task import Definition, Task
from harness.suites.tfb import METRICS, WHERE
from harness.suites.windows import Windows

NAME = "tfb-univariate"


class Frequency(NamedTuple):
    horizon: int
    season: int
    step_seconds: int


FREQUENCIES = {
    "yearly": Frequency(6, 1, 12 * MONTH),
    "quarterly": Frequency(8, 4, 3 * MONTH),
    "monthly": Frequency(18, 12, MONTH),
    "weekly": Frequency(13, 1, WEEK),
    "daily": Frequency(14, 7, DAY),
    "hourly": Frequency(48, 24, HOUR),
    "other": Frequency(8, 1, DAY),
}
_CONFIGS = {name: f"{name}_{frequency.horizon}" for name, frequency in FREQUENCIES.items()}


def _tasks(selection: Selection, progress: Progress) -> list[Task]:
    from harness.data import tfb_meta
    from harness.data.channel_files import find_file

    path = selection.data and find_file(selection.data, tfb_meta.NAME, (".csv",))
    if not path:
        raise HarnessError(f"--data must be a folder with {tfb_meta.NAME}.csv. {WHERE}")
    if selection.context:
        raise HarnessError("The series differ in length. Use --param lookback=N, not --context.")
    meta = tfb_meta.read_meta(path)
    traits, series = tfb_meta.traits(meta, univariate=True), meta[meta["if_univariate"]]
    frequencies = [
        name
        for name in selection.benchmarks
        if _CONFIGS[name] in selection.configs
        and (FREQUENCIES[name].horizon in selection.horizons or not selection.horizons)
    ]
    series = series[series["freq"].isin(frequencies)]
    if selection.series:
        series = series.loc[choose("series", selection.series, dict.fromkeys(series.index))]
    if series.empty:
        raise HarnessError(f"That leaves no series. The configs: {', '.join(_CONFIGS.values())}.")
    files = {file.stem: file for file in path.parent.glob("*.csv")}
    present = series[series.index.isin(list(files))]
    if len(present) < len(series):
        shortfall = f"{path.parent} lacks {len(series) - len(present):,} of {len(series):,} series"
        if not (selection.partial and len(present)):
            raise HarnessError(f"{shortfall}. {WHERE} Or add --partial to run those present.")
        progress.note(f"Partial: {shortfall}.")

    whole = meta[meta["if_univariate"]] if selection.series else series
    expected = {name: int((whole["freq"] == name).sum()) for name in series["freq"].unique()}
    held = set(present["freq"])
    absent = {_CONFIGS[name]: {name: n} for name, n in expected.items() if name not in held}
    tasks: list[Task] = []
    for name in (name for name in frequencies if name in held):
        frequency, rows = FREQUENCIES[name], present[present["freq"] == name]
        panel = _read_series(
            {files[str(n)]: int(length) for n, length in rows["length"].items()}, frequency
        )
        origin = panel.steps - frequency.horizon
        definition = Definition(
            suite=NAME,
            config=_CONFIGS[name],
            windows=Windows(None, frequency.horizon, origin, origin, panel.steps),
            season=frequency.season,
            step_seconds=frequency.step_seconds,
            benchmarks={name: panel.names},
            expected={name: expected[name]},
            clip_at_zero=False,
            usual_lookback=frequency.horizon * 5 // 4,
            metrics=["msmape", *(metric for metric in METRICS if metric != "msmape")],
            traits={trait: sorted(set(have) & set(panel.names)) for trait, have in traits.items()},
            absent=absent,
        )
        tasks.append(Task(definition, panel))
    return tasks


def _read_series(lengths: dict[Path, int], frequency: Frequency) -> Panel:
    """Each series has the dates of its own file."""
    from harness.data.channel_files import read_channels

    def read(path: Path) -> tuple[Values, Times]:
        file, length = read_channels(path), lengths[path]
        if len(file.values) != 1 or not frequency.horizon < length <= file.values.shape[1]:
            raise HarnessError(f"{path} is not one series of {length} steps. {WHERE}")
        return file.values[0, :length], file.times(frequency.step_seconds)[:length]

    with ThreadPoolExecutor(2) as pool:
        values, times = zip(*pool.map(read, lengths), strict=True)
    return Panel.from_series([path.stem for path in lengths], values, times)


SUITE = Suite(
    "TFB: 8,068 univariate series, each forecast once at its end",
    tuple(_CONFIGS.values()),
    tuple(FREQUENCIES),
    _tasks,
    options=("data", "partial", "series"),
    series_are_benchmarks=True,
    rules=Rules(corpus="tfb", has_characteristics=True, counts_first_places=True),
)
