"""Reading a results folder of NetTS-eval: RUN/config.json and RUN/run_N/BENCHMARK_metrics.csv."""

import csv
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import HarnessError
from harness.results.imported import METRICS, Imported, entry_name
from harness.suites.netts import RESOLUTIONS, selected_series

SUITE = "netts"
_MAX_FILE_BYTES = 1 << 20
_SETTINGS = {"model": str, "freq": str, "lookback": int, "horizon": int, "n_windows": int}
_REPEAT = "Copy the folder again, or repeat that run of NetTS-eval."


@dataclass(frozen=True)
class _Run:
    folder: Path
    model: str
    resolution: str
    config: str
    params: dict[str, Any]
    scores: dict[str, list[dict[str, list[float]]]]  # by benchmark, seed and series


def read_results(path: Path, earlier: list[Imported]) -> list[Imported]:
    """The runs in `path`, or the one run that it is. Of two alike, the later one counts.

    A model with other parameters than at first, here or in `earlier`, is another entry.
    """
    files = sorted([*path.glob("config.json"), *path.glob("*/config.json")])
    if not files:
        raise HarnessError(
            f"{path} holds no results of NetTS-eval. Name the folder whose subfolders have a "
            "config.json and run_1/drift_metrics.csv."
        )
    first_params = {(item.entry, item.config): item.params for item in earlier}
    latest: dict[tuple[str, str], dict[str, _Run]] = {}
    for run in map(_read_run, files):
        usual = first_params.setdefault((run.model, run.config), run.params)
        benchmarks = latest.setdefault((entry_name(run.model, run.params, usual), run.config), {})
        benchmarks |= dict.fromkeys(run.scores, run)
    members = _attempted(latest.values())
    imports = [_joined(*key, runs, members) for key, runs in latest.items() if runs]
    if not imports:
        raise HarnessError(f"{path} has no file such as run_1/drift_metrics.csv. {_REPEAT}")
    warnings = dict(_copied_scores(imports))
    return [replace(item, warning=warnings.get(item)) for item in imports]


@cache
def _selected(resolution: str) -> dict[str, list[str]]:
    return selected_series(RESOLUTIONS[resolution])


def _text(path: Path) -> str:
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise HarnessError(f"{path} is over 1 MiB, which no file of NetTS-eval is. {_REPEAT}")
    return path.read_text("utf-8-sig", errors="replace")


def _record(path: Path, required: dict[str, type]) -> dict[str, Any]:
    try:
        record = json.loads(_text(path))
    except (ValueError, RecursionError) as error:
        raise HarnessError(f"{path} is not JSON ({error}). {_REPEAT}") from None
    for name, kind in required.items():
        if not isinstance(record, dict) or not isinstance(record.get(name), kind):
            raise HarnessError(f"{path} has no valid {name!r}. {_REPEAT}")
    return record


def _read_run(path: Path) -> _Run:
    settings, described = _record(path, _SETTINGS), path.with_name("model_config.json")
    model, freq, context, horizon, windows = (settings[name] for name in _SETTINGS)
    if freq not in RESOLUTIONS or min(context, horizon) < 1:
        raise HarnessError(f"{path}: {freq}_{context}_{horizon} is no config of NetTS. {_REPEAT}")
    ours = math.ceil((RESOLUTIONS[freq].steps - RESOLUTIONS[freq].test_start) / horizon)
    if windows != ours:
        raise HarnessError(
            f"{path}: it has {windows} windows, and NetTS has {ours} at that horizon, so its "
            "scores cannot be compared. Move that run out of the folder."
        )
    params = _record(described, {"params": dict})["params"] if described.exists() else {}
    scores = {
        benchmark: list(map(_read_scores, files))
        for benchmark in _selected(freq)
        if (files := _score_files(path.parent, benchmark))
    }
    config = f"{freq}_{context}_{horizon}"
    return _Run(path.parent, model.replace("_", "-"), freq, config, params, scores)


def _score_files(folder: Path, benchmark: str) -> list[Path]:
    paths = folder.glob(f"run_*/{benchmark}_metrics.csv")
    return sorted(paths, key=lambda path: (len(path.parent.name), path.parent.name))


def _attempted(entries: Iterable[dict[str, _Run]]) -> dict[tuple[str, str], list[str]]:
    """The series of each config and benchmark: the suite's, unless the runs had others."""
    seen: dict[tuple[str, str], set[str]] = {}
    selected = {}
    for runs in entries:
        for benchmark, run in runs.items():
            seen.setdefault((run.config, benchmark), set()).update(*run.scores[benchmark])
            selected[run.config, benchmark] = set(_selected(run.resolution)[benchmark])
    return {g: sorted(selected[g] if names <= selected[g] else names) for g, names in seen.items()}


def _joined(
    entry: str, config: str, runs: dict[str, _Run], members: dict[tuple[str, str], list[str]]
) -> Imported:
    """NetTS-eval leaves out the series on which a model failed. Here they count as failed."""
    nothing = [math.nan] * len(METRICS)
    rows = [
        (benchmark, name, seed, "ok" if name in scores else "failed", *scores.get(name, nothing))
        for benchmark, run in runs.items()
        for seed, scores in enumerate(run.scores[benchmark])
        for name in members[config, benchmark]
    ]
    header = "benchmark", "series", "seed", "status", *METRICS
    columns = dict(zip(header, map(np.array, zip(*rows, strict=True)), strict=True))
    folders = sorted({run.folder.resolve().name for run in runs.values()})
    return Imported(entry, config, folders, next(iter(runs.values())).params, columns)


def _read_scores(path: Path) -> dict[str, list[float]]:
    reader, scores = csv.DictReader(_text(path).splitlines()), {}
    try:
        for row in reader:
            name = f"{row['agg_level']}/{row['id']}"
            if name in scores:
                raise ValueError(f"{name} is repeated")
            scores[name] = [float(row[m]) if row[m] != "" else math.nan for m in METRICS]
    except KeyError as column:
        raise HarnessError(f"{path} has no column {column}. {_REPEAT}") from None
    except (ValueError, TypeError, csv.Error) as error:
        cause = "the row is cut short" if isinstance(error, TypeError) else f"{error!s:.200}"
        raise HarnessError(f"{path}, line {reader.line_num}: {cause}. {_REPEAT}") from None
    return scores


def _copied_scores(imports: list[Imported]) -> Iterator[tuple[Imported, str]]:
    """MASE averages over windows, so two horizons cannot give the same on every series."""
    for short, long in permutations(imports, 2):
        steps, more_steps = (int(item.config.rpartition("_")[2]) for item in (short, long))
        ours, theirs = long.rows["mase"], short.rows["mase"]
        alike = short.entry == long.entry and steps < more_steps and ours.shape == theirs.shape
        count = np.count_nonzero(~np.isnan(ours))
        if alike and count and np.allclose(ours, theirs, rtol=1e-12, atol=0, equal_nan=True):
            yield (
                long,
                f"The imported {long.entry} is wrong on {long.config}: its scores equal those on "
                f"{short.config} for all {count} series, so they come from a {steps}-step "
                f"horizon. Run --model {long.entry} to replace them.",
            )
