"""The only place where a task's values are cut out to be sent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from harness.data.panel import Layer, Values
from harness.data.spans import Ints
from harness.suites.task import Task
from netts_protocol import Batch
from netts_protocol.contexts import encode_contexts
from netts_protocol.framing import Frame
from netts_protocol.messages import Capabilities

_SHARE_VALUES = 1 << 20


@dataclass(frozen=True)
class Requests:
    """A model gets only the covariates that it takes, and gaps only if it takes those.

    Where the task fixes no context, it gets the last `lookback` steps, or all that there are.
    `separable` says that the model treats each series on its own.
    """

    task: Task
    capabilities: Capabilities
    lookback: int | None = None
    separable: bool = False

    @property
    def channels(self) -> int:
        """How many series make up one window."""
        return self.task.definition.channels if self.capabilities.multivariate else 1

    def fit(self) -> Frame:
        """Each series from its first value up to the earliest origin.

        A short series may be tested from a later one. Its steps in between would show what
        happened while its neighbours were tested.
        """
        windows = self.task.definition.windows
        header = {"type": "fit", "validation_steps": windows.origins[0] - windows.train_end}
        origins = np.full_like(self._starts, windows.origins[0])
        rows = np.flatnonzero(self._starts < origins)
        return Frame(header, self._payload(rows, self._starts[rows], origins[rows], 0, 0))

    def forecast(self, rows: Ints, origin: int, first_window: int) -> Frame:
        """These series' contexts at one origin."""
        starts, origins = origin - self.context_steps(rows, origin), np.full(len(rows), origin)
        horizon = self.task.definition.windows.horizon
        payload = self._payload(rows, starts, origins, horizon, first_window)
        return Frame({"type": "forecast"}, payload)

    def context_steps(self, rows: Ints, origin: int) -> Ints:
        """How many steps each of these series is sent at an origin."""
        if context := self.task.definition.windows.context_for(self.capabilities.fit):
            return np.full(len(rows), context)
        return np.minimum(origin - self._starts[rows], self.lookback or origin)

    def shares(self, rows: Ints, origin: int) -> list[Ints]:
        """The series of each request at an origin: all in one, unless the model cannot tell."""
        if not self.separable or self.channels > 1:
            return [rows]
        sizes = self.context_steps(rows, origin) + self.task.definition.windows.horizon
        if sizes.sum() < _SHARE_VALUES:
            return [rows]
        # Windows of one length make one batch, and neighbours with the same times share them.
        spans = self.task.panel.layout
        order = np.lexsort(((spans.time_offsets - spans.starts)[rows], sizes))
        edges = np.flatnonzero(np.diff(sizes[order].cumsum() // _SHARE_VALUES)) + 1
        return np.split(rows[order], edges)

    @cached_property
    def _starts(self) -> Ints:
        """Where each series begins. Channels begin together."""
        starts = self.task.panel.extents[0]
        return np.full_like(starts, starts.min()) if self.channels > 1 else starts

    def _payload(self, rows: Ints, starts: Ints, origins: Ints, horizon: int, first: int) -> bytes:
        def batches() -> Iterator[Batch]:
            # Series that start together have the same origin too.
            order = np.argsort(starts, kind="stable")
            for alike in np.split(order, np.flatnonzero(np.diff(starts[order])) + 1):
                if len(alike):
                    keys = first + alike[:: self.channels] // self.channels
                    start, origin = int(starts[alike[0]]), int(origins[alike[0]])
                    yield self._batch(keys, rows[alike], start, origin, horizon)

        return encode_contexts(batches())

    def _batch(self, keys: Ints, rows: Ints, start: int, origin: int, horizon: int) -> Batch:
        takes, context = self.capabilities, origin - start
        clocks = self.task.times(rows[:: self.channels], start, origin + horizon)
        times = np.broadcast_to(clocks, (len(keys), context + horizon))

        def cut(layer: Layer, stop: int, taken: bool = True) -> Any:
            if not (taken and self.task.panel.has(layer)):
                return None
            return self._cut(layer, rows, start, stop).reshape(len(keys), -1, stop - start)

        return Batch(
            windows=keys,
            series=rows[:: self.channels],
            values=cut("values", origin),
            times=times[:, :context],
            future_times=times[:, context:],
            past_covariates=cut("past_covariates", origin, takes.past_covariates),
            future_covariates=cut("future_covariates", origin + horizon, takes.future_covariates),
        )

    def _cut(self, layer: Layer, rows: Ints, start: int, stop: int) -> Values:
        panel = self.task.panel
        part = panel.cut(rows, start, min(stop, panel.steps), layer)
        if beyond_data := stop - start - part.shape[-1]:
            part = np.concatenate([part, np.repeat(part[..., -1:], beyond_data, -1)], axis=-1)
        if self.capabilities.missing_values:
            return part
        if self.task.definition.windows.context is None:
            # All history is on offer, so a short look-back into a gap still gets the last value.
            for row, *covariate in np.argwhere(np.isnan(part[..., 0])):
                since = min(start, max(0, int(panel.layout.starts[rows[row]])))
                earlier = panel.cut(rows[row : row + 1], since, start, layer)[(0, *covariate)]
                if len(known := earlier[~np.isnan(earlier)]):
                    part[(row, *covariate, 0)] = known[-1]
        return _filled(part)


def _filled(values: Values) -> Values:
    """Gaps take the last value before them. A leading gap takes the first, and no value gives 0."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    first = missing.argmin(axis=-1)[..., None]
    source = np.maximum.accumulate(np.where(missing, first, np.arange(values.shape[-1])), axis=-1)
    return np.nan_to_num(np.take_along_axis(values, source, axis=-1))
