"""A finished cell beside its library's plain call, which runs on a sample and is scaled."""

import json
import os
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from measure import PLAIN, measure

from harness import paths
from harness.catalog.weights import checkpoint_for
from harness.checking.findings import largest_gap
from harness.execution.selection import Selector
from harness.host import host_cores
from harness.progress import Progress
from harness.results.forecasts import as_scored
from harness.results.store import Store
from harness.results.stored_cell import StoredCell
from harness.runtimes.choice import Runtimes
from harness.runtimes.environments import python_for
from netts_protocol import Setup

QUIET = Progress(False)


@dataclass(frozen=True)
class Plain:
    """`gap` is the largest difference from the cell's forecasts, as a share of a series' range.
    `error_ratio` is the geometric mean over the series of our absolute error over the call's."""

    start_seconds: float
    work_seconds: float
    gap: float
    error_ratio: float

    @property
    def seconds(self) -> float:
        return self.start_seconds + self.work_seconds


def plain_call(store: Store, result: StoredCell, series: int, windows: int = 0) -> Plain:
    """Call the library on so many of the cell's series, evenly spaced.

    A call that takes a series' windows together gets `windows` of them, also if the cell has fewer.
    """
    entry = Selector(Runtimes("process", QUIET), QUIET).from_recipe(result.planned.recipe)
    task, family = result.task, entry.source
    split, count = task.definition.windows, len(task.panel.names)
    checkpoint = checkpoint_for(entry, split.context, split.horizon)
    weights = checkpoint and str(checkpoint.folder(QUIET))
    setup = Setup(task.definition.for_model, entry.model.name, entry.params, weights)
    joint = entry.model.capabilities.multivariate and task.definition.channels > 1
    rows = np.arange(count) if joint else np.linspace(0, count - 1, series + 2, dtype=int)[1:-1]
    earlier = split.origins[0] - split.horizon * np.arange(windows - len(split.origins), 0, -1)
    origins, values = [*earlier, *split.origins], task.panel.values[rows]

    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given.npz"), Path(folder, "found.npz")
        np.savez(
            given,
            setup=json.dumps(asdict(setup) | {"threads": host_cores()}),
            values=values[None] if joint else values,
            times=task.times(rows, 0, origins[-1] + split.horizon)[0],
            train_end=split.train_end,
            origins=origins,
            trains=entry.model.capabilities.fit,
        )
        import_path = paths.SDK.parent, family.folder, family.folder / "tests"
        command = python_for(family, QUIET), PLAIN / "model_call.py", family.name, given, found
        whole = measure(*command, env={"PYTHONPATH": os.pathsep.join(map(str, import_path))})
        seconds, warm_up, points = map(np.load(found).get, ("seconds", "warm_up", "points"))

    points = points[0].swapaxes(0, 1) if joint else points.reshape(len(rows), len(origins), -1)
    theirs = as_scored(points[:, len(earlier) :], task)
    ours = as_scored(store.forecasts(result.key, task).point[rows], task)
    truth = values[:, split.origins[0] : split.end]
    errors = [
        np.abs(side.reshape(len(rows), -1)[:, : truth.shape[1]] - truth).mean(axis=1) + 1
        for side in (ours, theirs)
    ]
    return Plain(
        start_seconds=whole.seconds - seconds - warm_up,
        work_seconds=seconds * count / len(rows) * len(split.origins) / len(origins),
        gap=largest_gap(ours, theirs, values),
        error_ratio=float(np.exp(np.log(errors[0] / errors[1]).mean())),
    )
