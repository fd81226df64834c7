"""Every model through `harness run`, on a small input and on ten times the usual one."""

import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import made_up
from beside_plain import QUIET, plain_call
from measure import HARNESS, measure
from rows import Row

from harness import paths
from harness.catalog.entries import Entry
from harness.catalog.families import Family, list_families
from harness.catalog.weights import checkpoint_for
from harness.errors import CellFailure
from harness.results.reading import read_results
from harness.results.store import Store
from harness.runtimes.environments import python_for
from netts_protocol.manifest import Model

TARGET = 2
# Both sides train briefly, and the wide networks are narrowed to what a CPU can do.
AT_MOST = {"epochs": 2, "width": 32, "feed_forward": 64, "order": 32, "blocks": 4}
# These have no library of their own, or only call it.
NO_PLAIN_CALL = {"kalman", "ar", "trmf", "timesfm-3", "moirai"}
# Their plain calls take a series' windows together, and NetTS has 56.
BATCHED = {"chronos", "timesfm"}


@dataclass(frozen=True)
class Shape:
    sizes: tuple[int, int]
    steps: int
    context: int
    horizon: int
    windows: int
    options: tuple[str, ...] = ()


# A NetTS benchmark has 25 series of a level, and TFB's commonest datasets have 7 channels.
NETTS = Shape((5, 250), 3000, 168, 24, 4)
PAPERS = Shape((3, 70), 1500, 48, 12, 8, ("--multivariate",))


def _stand_in(family: Family, model: Model, shape: Shape, folder: Path) -> Path | None:
    """A random checkpoint, if the real one cannot be fetched."""
    checkpoint = checkpoint_for(Entry(model.name, family, model), shape.context, shape.horizon)
    try:
        if checkpoint:
            checkpoint.folder(QUIET)
    except CellFailure:
        script = family.folder / "tests/tiny_checkpoint.py"
        variables = os.environ | {"PYTHONPATH": str(paths.SDK.parent)}
        command = [python_for(family, QUIET), script, folder, "--full-size"]
        subprocess.run(command, env=variables, check=True, capture_output=True)
        return folder
    return None


def _row(family: Family, model: Model, root: Path, seed: int) -> Row:
    shape = NETTS if model.suites in (None, ["netts"]) else PAPERS
    python_for(family, QUIET)
    row, params = Row(f"model {model.name}"), {}
    for name in AT_MOST.keys() & model.params.keys() if family.manifest.gpu else ():
        params[name] = min(AT_MOST[name], model.params[name])
    if "refit_every" in model.params:  # as often as the plain call fits
        params["refit_every"] = 1
    if model.name == "gp":  # on all the samples, as the plain call is
        params["max_samples"] = 10_000
    if folder := _stand_in(family, model, shape, root / f"weights-{model.name}"):
        params["checkpoint"], row.note = folder, "random weights; "
    options = [f"--param={name}={value}" for name, value in params.items()]
    options += [f"--{name}={getattr(shape, name)}" for name in ("context", "horizon", "windows")]
    options += [f"--model={model.name}", "--runtime=process", "--no-floors", "--group-by=none"]
    for count in shape.sizes:
        data, out = root / f"{count}-{shape.steps}.parquet", root / f"results-{model.name}-{count}"
        made_up.traffic(seed, count, shape.steps).reset_index().to_parquet(data)
        command = HARNESS, "run", f"--data={data}", f"--out={out}", *options, *shape.options
        row.runs[count] = measure(*command)
        store = Store.open(out)
        (result,) = read_results(store).cells.values()
        if count == shape.sizes[0]:
            row.start_seconds = result.outcome.start_seconds
    if model.name not in NO_PLAIN_CALL and family.needs_packages:
        batched = family.name in BATCHED
        plain = plain_call(store, result, 1 if batched else 4, 56 * batched)
        row.peer, row.peer_seconds, row.target = "plain call", plain.seconds, TARGET
        row.note += f"differs by {plain.gap:.0e}, error {plain.error_ratio:.2f} of its"
    return row


def rows(root: Path, seed: int, wanted: Callable[[str], object]) -> Iterator[Row]:
    for family in list_families().values():
        for model in family.manifest.models.values():
            if wanted(f"model {model.name}"):
                yield _row(family, model, root, seed)
