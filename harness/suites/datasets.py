"""Suites whose benchmarks are multivariate datasets, each with a config for each horizon."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.data.panel import Panel
from harness.data.tables.steps import DAY, MONTH, WEEK
from harness.errors import HarnessError
from harness.progress import Progress
from harness.suites.rules import Rules
from harness.suites.size import within_size
from harness.suites.suite import Selection, Suite
from harness.suites.task import Definition, Task
from harness.suites.windows import Windows

_SEASONS = {DAY: 7, WEEK: 1, MONTH: 12}


@dataclass(frozen=True)
class Dataset:
    step_seconds: int
    steps: int
    channels: int
    horizons: tuple[int, ...]
    usual_lookback: int
    long_validation: bool = False


@dataclass(frozen=True)
class DatasetSuite:
    """`where` says how to get the files, and `traits` groups the datasets in a folder."""

    name: str
    description: str
    datasets: dict[str, Dataset]
    endings: tuple[str, ...]
    where: str
    metrics: tuple[str, ...]
    split: Callable[[Dataset], tuple[int, int]]
    last_step_only: bool = False
    cache: Callable[[], Path] | None = None
    traits: Callable[[Path], dict[str, list[str]]] = lambda folder: {}

    @property
    def suite(self) -> Suite:
        configs = tuple(
            f"{name}_{h}" for name, set_ in self.datasets.items() for h in set_.horizons
        )
        options = ("data", "partial")
        benchmarks, rules = tuple(self.datasets), Rules(corpus=self.name, has_characteristics=True)
        return Suite(self.description, configs, benchmarks, self._tasks, options, rules=rules)

    def _tasks(self, selection: Selection, progress: Progress) -> list[Task]:
        horizons = self._horizons(selection)
        folder, files = self._files(selection, list(horizons), progress)
        absent = {
            _config(name, horizon, selection.context): {name: self.datasets[name].channels}
            for name in horizons
            if name not in files
            for horizon in horizons[name]
        }
        traits = self.traits(folder)
        tasks: list[Task] = []
        for name, path in files.items():
            dataset = self.datasets[name]
            panel = self._read(name, path)
            for horizon in horizons[name]:
                windows = Windows(
                    selection.context,
                    horizon,
                    *self.split(dataset),
                    dataset.steps,
                    stride=1,
                    last_step_only=self.last_step_only,
                )
                definition = Definition(
                    suite=self.name,
                    config=_config(name, horizon, windows.context),
                    windows=within_size(windows, dataset.channels, joint=True),
                    season=_SEASONS.get(dataset.step_seconds, DAY // dataset.step_seconds),
                    step_seconds=dataset.step_seconds,
                    benchmarks={name: panel.names},
                    expected={name: dataset.channels},
                    clip_at_zero=False,
                    channels=dataset.channels,
                    usual_lookback=dataset.usual_lookback,
                    metrics=list(self.metrics),
                    traits={trait: [name] * (name in have) for trait, have in traits.items()},
                    absent=absent,
                )
                tasks.append(Task(definition, panel))
        return tasks

    def _horizons(self, selection: Selection) -> dict[str, list[int]]:
        offered = {
            name: [h for h in self.datasets[name].horizons if f"{name}_{h}" in selection.configs]
            for name in selection.benchmarks
        }
        wanted = selection.horizons
        chosen = {n: [h for h in hs if h in wanted or not wanted] for n, hs in offered.items()}
        unknown = [h for h in wanted if not any(h in hs for hs in chosen.values())]
        if unknown or not any(chosen.values()):
            known = ", ".join(map(str, sorted({h for hs in offered.values() for h in hs})))
            raise HarnessError(
                f"--horizon {unknown[0]}: the chosen datasets have {known}."
                if known
                else "No --config is of the chosen --benchmark. Drop one of the two."
            )
        return {name: hs for name, hs in chosen.items() if hs}

    def _files(
        self, selection: Selection, names: list[str], progress: Progress
    ) -> tuple[Path, dict[str, Path]]:
        from harness.data.channel_files import find_file

        folder = selection.data or (self.cache and self.cache())
        if folder and folder.is_file():
            raise HarnessError(
                f"--data {folder} is a file. Give its folder, and choose with --benchmark."
            )
        if folder is None or not folder.is_dir():
            raise HarnessError(f"The {self.name} suite needs --data, a folder. {self.where}")
        files = {name: path for name in names if (path := find_file(folder, name, self.endings))}
        if missing := [name for name in names if name not in files]:
            shortfall = f"{folder} lacks {len(missing)} of {len(names)} datasets"
            if not (selection.partial and files):
                present = f" Or run {', '.join(files)} with --benchmark or --partial." * bool(files)
                raise HarnessError(
                    f"{shortfall}, such as {missing[0]}{self.endings[0]}. {self.where}{present}"
                )
            progress.note(f"Partial: {shortfall}.")
        return folder, files

    def _read(self, name: str, path: Path) -> Panel:
        from harness.data.channel_files import read_channels

        dataset, file = self.datasets[name], read_channels(path)
        channels, steps = file.values.shape
        if channels != dataset.channels or steps < dataset.steps:
            raise HarnessError(
                f"{path} has {steps:,} steps of {channels} channels, and {name} has "
                f"{dataset.steps:,} of {dataset.channels}. {self.where}"
            )
        # Longer copies go round, and the protocol leaves their later rows unused.
        values = file.values[:, : dataset.steps].copy()
        names = [f"{name}/{channel}" for channel in file.names]
        return Panel(names, values, file.times(dataset.step_seconds)[: dataset.steps])


def _config(name: str, horizon: int, context: int | None) -> str:
    return f"{name}_{horizon}" + f"_context_{context}" * bool(context)
