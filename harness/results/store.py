"""A results folder. Everything in it is written apart and then renamed into place.

No result shares its name with a different one, so folders merge by copying one over another.
Whatever is read is checked against a hash, so that damage is an error and never a number.
"""

import filecmp
import json
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from harness.claims import workspace
from harness.data.panel import Panel
from harness.errors import HarnessError
from harness.hashing import digest, file_digest
from harness.paths import STORE_MARKER
from harness.results import migrations
from harness.results.checked_files import (
    DAMAGE,
    check_hash,
    columns_digest,
    intact,
    read_record,
    write_record,
)
from harness.results.forecasts import Answers, read_by_origin, read_by_series, read_forecasts
from harness.results.imported import Imported, from_table, merged, to_table
from harness.results.panels import LazyPanel, read_panel, write_panel
from harness.results.records import Outcome, Planned, RunRecord
from harness.suites.task import Definition, Task
from harness.suites.windows import Windows
from harness.version import __version__

FORMAT = 2
FORECASTS = "forecasts.parquet"
LOG = "entry.log"
_OUTCOME = "cell.json"
_RUN_AGAIN = "repeat the run, which mends it"


class Store:
    """A `lazy` store reads a task's values only when they are used."""

    def __init__(self, root: Path, lazy: bool = False) -> None:
        self.root, self._lazy = root, lazy
        self._panels: dict[str, Panel] = {}
        self._tasks: dict[str, Task] = {}
        self._added_truths: set[str] = set()
        # The cells whose forecasts have been checked. One that is done never changes.
        self._sound: dict[str, Outcome] = {}

    @classmethod
    def open(cls, root: Path, lazy: bool = False) -> "Store":
        if not (root / STORE_MARKER).is_file():
            raise HarnessError(
                f"{root} holds no results. Make some with `harness run`, or name the folder that "
                "you gave it as --out."
            )
        with intact(root / STORE_MARKER):
            if (found := read_record(root / STORE_MARKER)["format"]) > FORMAT:
                raise HarnessError(
                    f"{root} has format {found}, and this release reads up to {FORMAT}. "
                    "Upgrade netts-harness."
                )
        return cls(root, lazy)

    @classmethod
    def create(cls, root: Path) -> "Store":
        """Open a folder for writing, making it if need be."""
        store = cls.open(root) if (root / STORE_MARKER).exists() else cls(root)
        with store._writing():
            for part in ("runs", "tasks", "data", "cells"):
                (root / part).mkdir(parents=True, exist_ok=True)
        # An older release then asks to be upgraded, and does not call the new records damaged.
        if (
            not (root / STORE_MARKER).exists()
            or read_record(root / STORE_MARKER)["format"] < FORMAT
        ):
            with store._file(root / STORE_MARKER) as draft:
                draft.write_text(json.dumps({"format": FORMAT}))
        return store

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder on the store's own file system, gone afterwards unless committed."""
        with self._writing():
            (self.root / ".drafts").mkdir(exist_ok=True)
            with workspace(self.root / ".drafts") as scratch:
                (scratch / "draft").mkdir()
                yield scratch / "draft"

    def add_task(self, task: Task) -> None:
        """Also writes the task and its truth anew if the stored ones are damaged."""
        if task.panel.digest not in self._added_truths:
            self._add_truth(task.panel)
            self._added_truths.add(task.panel.digest)
        self._panels[task.panel.digest] = task.panel
        try:
            self.task(task.digest)
        except HarnessError:
            record = asdict(task.definition) | {"data": task.panel.digest}
            self._add_json(self._task_path(task.digest), record)
        self._tasks[task.digest] = task

    def _add_truth(self, panel: Panel) -> None:
        stored = self.root / "data" / panel.digest
        with self.draft() as fresh:
            write_panel(fresh, panel)
            # Equal files spare reading a second copy of the values into memory.
            if stored.is_dir():
                if _same_files(fresh, stored) or not _is_damaged_truth(stored):
                    return
                shutil.rmtree(stored, ignore_errors=True)
            _publish_folder(fresh, stored)

    def add_run(self, suite: str, cells: list[Planned], imports: Sequence[Imported] = ()) -> str:
        """Returns the record's name, which sorts by time."""
        now = datetime.now(UTC)
        name = f"{now:%Y%m%dT%H%M%S.%f}-{secrets.token_hex(4)}"
        record = RunRecord(suite, now.isoformat(), __version__, cells)
        if imports:
            self._add_table(path := self.root / "imports" / f"{name}.parquet", to_table(imports))
            record = replace(record, imports_sha256=file_digest(path))
        self._add_json(self.root / "runs" / f"{name}.json", asdict(record))
        return name

    def commit(self, key: str, folder: Path, outcome: Outcome) -> Outcome:
        """Make a draft the cell's folder, unless another run has finished the cell meanwhile."""
        if finished := self.finished(key):
            return finished
        done, stopped = self._cell_folders(key)
        if outcome.status == "done":
            outcome = replace(outcome, forecasts_sha256=file_digest(folder / FORECASTS))
        write_record(folder / _OUTCOME, asdict(outcome))
        self.discard(key)
        _publish_folder(folder, done if outcome.status == "done" else stopped)
        return outcome

    def runs(self, until: str | None = None) -> list[RunRecord]:
        """Oldest first, up to the record of that name."""
        if until and not (self.root / "runs" / f"{until}.json").exists():
            raise HarnessError(f"{self.root} no longer holds this run. Repeat it.")
        records = []
        for path in self._dated("runs/*.json", until):
            with intact(path):
                record = read_record(path)
                cells = [Planned(**migrations.planned_cell(cell)) for cell in record["cells"]]
                records.append(RunRecord(**record | {"cells": cells}))
        return records

    def task(self, digest: str) -> Task:
        if digest not in self._tasks:
            with intact(self._task_path(digest), _RUN_AGAIN):
                record = read_record(self._task_path(digest))
                data = record.pop("data")
                definition = Definition(**record | {"windows": Windows(**record["windows"])})
            if data not in self._panels:
                read = partial(_read_truth, folder := self.root / "data" / data)
                self._panels[data] = LazyPanel(folder, read) if self._lazy else read()
            task = Task(definition, self._panels[data])
            with intact(self._task_path(digest), _RUN_AGAIN):
                check_hash(task.digest, digest)
            migrated = migrations.task_definition(definition)
            self._tasks[digest] = task if migrated is definition else Task(migrated, task.panel)
        return self._tasks[digest]

    def cell_folder(self, key: str) -> Path:
        done, stopped = self._cell_folders(key)
        return done if done.exists() or not stopped.exists() else stopped

    def has_forecasts(self, key: str) -> bool:
        return key in self._sound or self.root.joinpath("cells", key, FORECASTS).exists()

    def outcome(self, key: str) -> Outcome | None:
        if key in self._sound:
            return self._sound[key]
        path = self.cell_folder(key) / _OUTCOME
        with intact(path, _RUN_AGAIN):
            return Outcome(**read_record(path)) if path.exists() else None

    def finished(self, key: str) -> Outcome | None:
        """The outcome of a cell that need not run again."""
        outcome = self.outcome(key)
        if outcome and outcome.status == "done":
            return outcome if self.has_forecasts(key) else None
        return outcome if outcome and outcome.status == "skipped" else None

    def is_damaged(self, key: str) -> bool:
        """Whether a stored cell's record or forecasts are not as they were written."""
        try:
            outcome = self.outcome(key)
            if outcome and outcome.status == "done":
                self._check(key, outcome)
        except HarnessError:
            return True
        return False

    def discard(self, key: str) -> None:
        self._sound.pop(key, None)
        for folder in self._cell_folders(key):
            shutil.rmtree(folder, ignore_errors=True)

    def forecasts(self, key: str, task: Task, with_quantiles: bool = False) -> Answers:
        """All of a cell's answers at once."""
        with self._forecasts_file(key) as path:
            return read_forecasts(path, task, with_quantiles)

    def forecasts_by_series(
        self, key: str, task: Task, blocks: Sequence[slice], with_quantiles: bool = False
    ) -> Iterator[Answers]:
        """The answers for each block of series, in bounded memory."""
        with self._forecasts_file(key) as path:
            yield from read_by_series(path, task, with_quantiles, blocks)

    def forecasts_by_origin(
        self, key: str, task: Task, with_quantiles: bool = False, first_window: int = 0
    ) -> Iterator[Answers]:
        """The answers at each stored origin from this one on."""
        with self._forecasts_file(key) as path:
            yield from read_by_origin(path, len(task.panel.names), with_quantiles, first_window)

    @contextmanager
    def _forecasts_file(self, key: str) -> Iterator[Path]:
        self.check_forecasts(key)
        path = self.cell_folder(key) / FORECASTS
        with intact(path, _RUN_AGAIN):
            yield path

    def check_forecasts(self, key: str) -> None:
        """Raise unless a cell's forecasts have the hash that was recorded with them."""
        self._check(key, self.outcome(key))

    def _check(self, key: str, outcome: Outcome | None) -> None:
        if key not in self._sound:
            with intact(path := self.root.joinpath("cells", key, FORECASTS), _RUN_AGAIN):
                if outcome is None:
                    raise ValueError("its record is missing")
                check_hash(file_digest(path), outcome.forecasts_sha256)
            self._sound[key] = outcome

    def file_stamps(self, key: str, task: Task) -> list[tuple[int, int]]:
        """The sizes and times of change of the files that a cell's scores follow from."""
        truth = self.root / "data" / task.panel.digest
        stamps = []
        for path in (self.cell_folder(key) / FORECASTS, *sorted(truth.glob("*"))):
            with intact(path, _RUN_AGAIN):
                status = path.stat()
            stamps.append((status.st_size, status.st_mtime_ns))
        return stamps

    def cached_scores(self, key: str, stamp: str, rows: int) -> dict[str, NDArray[np.float64]]:
        """The columns cached under this stamp. A cache that cannot be read is an empty one."""
        with suppress(*DAMAGE):
            table = pq.ParquetFile(self._scores_path(key)).read(use_threads=False)
            scores = {name: np.asarray(table[name], float) for name in table.column_names}
            expected = digest(stamp, columns_digest(scores)).encode()
            if table.schema.metadata[b"stamp"] == expected and len(table) == rows:
                return scores
        return {}

    def cache_scores(self, key: str, stamp: str, scores: dict[str, NDArray[np.float64]]) -> None:
        """Does nothing in a folder that cannot be written."""
        table = pa.table(scores, metadata={"stamp": digest(stamp, columns_digest(scores))})
        with suppress(HarnessError):
            self._add_table(self._scores_path(key), table)

    def add_probe(self, cell: Planned, flagged: bool) -> None:
        """Does nothing in a folder that cannot be written."""
        with suppress(HarnessError):
            self._add_json(self._probe_path(cell), {"entry": cell.entry, "flagged": flagged})

    def flagged(self, cell: Planned) -> bool:
        """Whether the latest memorisation probe of this entry, as it was then, flagged it."""
        with intact(path := self._probe_path(cell)):
            return path.exists() and bool(read_record(path)["flagged"])

    def imports(self, suite: str, until: str | None = None) -> list[Imported]:
        """The scores that were imported for a suite. Each file has a run's record of its name."""
        imports = []
        for path in self._dated("imports/*.parquet", until):
            if not (record_path := self.root / "runs" / f"{path.stem}.json").exists():
                continue  # an import that was killed before it was recorded
            with intact(record_path):
                record = read_record(record_path)
            with intact(path, "delete it and import again"):
                if recorded := record.get("imports_sha256"):
                    check_hash(file_digest(path), recorded)
                if record["suite"] == suite:
                    imports += from_table(pq.ParquetFile(path).read())
        return merged(imports)

    def _dated(self, pattern: str, until: str | None) -> list[Path]:
        return sorted(path for path in self.root.glob(pattern) if not until or path.stem <= until)

    def _cell_folders(self, key: str) -> tuple[Path, Path]:
        """For a cell that is done, and for one that is not."""
        return self.root.joinpath("cells", key), self.root.joinpath("stopped", key)

    def _probe_path(self, cell: Planned) -> Path:
        return self.root / "probes" / f"{digest(cell.entry, cell.entry_digest)}.json"

    def _scores_path(self, key: str) -> Path:
        return self.root / "scores" / f"{key}.parquet"

    def _task_path(self, digest: str) -> Path:
        return self.root / "tasks" / f"{digest}.json"

    def _add_json(self, path: Path, record: dict[str, Any]) -> None:
        with self._file(path) as draft:
            write_record(draft, record)

    def _add_table(self, path: Path, table: pa.Table) -> None:
        with self._file(path) as draft:
            pq.write_table(table, draft)

    @contextmanager
    def _file(self, path: Path) -> Iterator[Path]:
        with self.draft() as folder:
            yield folder / path.name
            _sync(folder / path.name)
            path.parent.mkdir(exist_ok=True)
            (folder / path.name).replace(path)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise HarnessError(
                f"Cannot write {error.filename or self.root}: {error.strerror or error}. Free some "
                "space or choose another --out. The cells that were finished are kept."
            ) from None


def _read_truth(folder: Path) -> Panel:
    with intact(folder, _RUN_AGAIN):
        panel = read_panel(folder)
        check_hash(panel.digest, folder.name)
        return panel


def _is_damaged_truth(folder: Path) -> bool:
    try:
        _read_truth(folder)
    except HarnessError:
        return True
    return False


def _same_files(first: Path, second: Path) -> bool:
    names = sorted({path.name for folder in (first, second) for path in folder.iterdir()})
    return filecmp.cmpfiles(first, second, names, shallow=False)[0] == names


def _sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def _publish_folder(draft: Path, target: Path) -> None:
    for path in draft.iterdir():
        _sync(path)
    target.parent.mkdir(exist_ok=True)
    try:
        draft.rename(target)
    except OSError:
        if not target.is_dir():  # otherwise another run was first with the same content
            raise
