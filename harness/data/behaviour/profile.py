"""A panel's behaviour scores, made on every core and kept in the cache."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from harness import paths
from harness.claims import workspace
from harness.data.behaviour.scores import Scorer
from harness.data.behaviour.selection import COLUMNS
from harness.data.panel import Panel
from harness.hashing import digest, files_digest, folder_files
from harness.host import host_cores
from harness.progress import Progress

_BATCH_VALUES = 1 << 18
# Series are shared among the cores in the same batches on every machine.
_SHARES, _SMALL_BATCH = 8, 16


@dataclass(frozen=True, eq=False)
class Profile:
    """`working` marks those of the panel's times that are working hours, if they have hours."""

    panel: Panel
    step_seconds: int
    working: NDArray[np.bool_] | None

    def scores(self, progress: Progress) -> pd.DataFrame:
        """Indexed by series."""
        try:
            table = np.load(self._path)
        except (OSError, ValueError, EOFError):
            table = self._computed(progress)
            with workspace(self._path.parent) as scratch:
                np.save(scratch / self._path.name, table)
                (scratch / self._path.name).replace(self._path)
        return pd.DataFrame(table, pd.Index(self.panel.names, name="series"), list(COLUMNS))

    @cached_property
    def _path(self) -> Path:
        code = files_digest(folder_files(Path(__file__).parent, skip=("__pycache__",)))
        hours = None if self.working is None else hashlib.sha256(self.working.data).hexdigest()
        key = digest(code, self.panel.digest, self.step_seconds, hours)
        return paths.cache("profiles") / f"{key}.npy"

    def _computed(self, progress: Progress) -> NDArray[np.float64]:
        table = np.full((len(self.panel.names), len(COLUMNS)), np.nan)

        def score(rows: list[int]) -> int:
            values, working = zip(*map(self._trimmed, rows), strict=True)
            table[rows] = Scorer(self.step_seconds, working[0]).scores(np.array(values))
            return len(rows)

        # numpy and scipy release the interpreter's lock, so threads fill the cores.
        with (
            progress.bar(f"Profiling {len(table):,} series", len(table)) as advance,
            threadpool_limits(1),
            ThreadPoolExecutor(host_cores()) as pool,
        ):
            for count in pool.map(score, self._batches):
                advance(count)
        return table

    def _trimmed(self, row: int) -> tuple[NDArray[np.float64], NDArray[np.bool_] | None]:
        """A series from its first value to its last, and which of those are in working hours."""
        layout = self.panel.layout
        first, end = (steps[row] - layout.starts[row] for steps in self.panel.extents)
        values = self.panel.series(row)[first:end]
        if self.working is None:
            return values, None
        return values, self.working[layout.time_offsets[row] :][first:end]

    @cached_property
    def _batches(self) -> list[list[int]]:
        """Series that have the same length and the same working hours."""
        alike: dict[tuple[int, bytes], list[int]] = {}
        for row in range(len(self.panel.names)):
            values, working = self._trimmed(row)
            if len(values):
                hours = b"" if working is None else np.packbits(working).tobytes()
                alike.setdefault((len(values), hours), []).append(row)
        batches = []
        for (length, _), rows in alike.items():
            size = max(1, min(_BATCH_VALUES // length, max(_SMALL_BATCH, len(rows) // _SHARES)))
            batches += [rows[first : first + size] for first in range(0, len(rows), size)]
        return batches
