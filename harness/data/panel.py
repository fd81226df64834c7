"""A dataset's series, each with its own times."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.data.spans import Ints, Rows, Spans, end_to_end
from harness.hashing import digest

Values = NDArray[np.float64]
Times = NDArray[np.datetime64]
Layer = Literal["values", "past_covariates", "future_covariates"]
LAYERS: tuple[Layer, ...] = ("values", "past_covariates", "future_covariates")
_BLOCK_VALUES = 1 << 19
# A series is hashed with its padding only if that takes at most this many times as long.
_MOST_PADDING = 16


@dataclass(frozen=True, eq=False)
class Panel:
    """Named series. Times are UTC in microseconds, and NaN is a missing value.

    There are three ways to make one:

    - `Panel(names, values, times)` for series that fill one clock. `values` is (series, steps),
      and covariates are (series, covariate, steps).
    - `Panel.ragged` for series that start and end anywhere on one clock, from flat values.
    - `Panel.from_series` for series that share no clock.

    The last two have `spans` and flat arrays, so their memory follows their values. Code that
    takes any panel reads it through `series`, `series_times`, `cut` and `blocks`.

    A task places its windows by step. Steps are those of the clock, unless the panel is
    `by_ends`: then all series end at the last step, whatever their times.
    """

    names: list[str]
    values: Values
    times: Times
    past_covariates: Values | None = None
    future_covariates: Values | None = None
    spans: Spans | None = None
    # (covariate, time): further future covariates of a ragged panel, the same for all its series.
    clock_covariates: Values | None = None

    @classmethod
    def ragged(
        cls,
        names: list[str],
        values: Values,
        times: Times,
        starts: ArrayLike,
        lengths: ArrayLike,
        past_covariates: Values | None = None,
        future_covariates: Values | None = None,
    ) -> "Panel":
        """Series i has the times `times[starts[i] : starts[i] + lengths[i]]`.

        `values` is flat: all of the first series, then all of the second, and so on, with NaN in
        their gaps. Covariates are (covariate, value), in the same order. Nothing is copied. If
        every series fills the clock, the result is a plain panel.

            Panel.ragged(["a", "b"], np.array([1.0, 2, 3, 8, 9]), times, [0, 2], [3, 2])
        """
        starts, lengths = np.asarray(starts, np.int64), np.asarray(lengths, np.int64)
        if lengths.sum() != len(values) or (starts + lengths).max() > len(times):
            raise ValueError("the starts and lengths do not suit the values and times")
        if (lengths == len(times)).all():
            shape = len(names), len(times)
            past, future = (
                None if flat is None else flat.reshape(-1, *shape).swapaxes(0, 1)
                for flat in (past_covariates, future_covariates)
            )
            return cls(names, values.reshape(shape), times, past, future)
        spans = Spans(lengths, end_to_end(lengths), starts, starts, len(times), one_clock=True)
        return cls(names, values, times, past_covariates, future_covariates, spans)

    @classmethod
    def from_series(
        cls,
        names: list[str],
        values: Sequence[Values],
        times: Sequence[Times],
        past_covariates: Sequence[Values] | None = None,
        future_covariates: Sequence[Values] | None = None,
    ) -> "Panel":
        """From an array of values and one of times for each series. The result is `by_ends`.

        A series' covariates are (covariate, steps). It ends with its last time, also where that
        has no value. Equal arrays of times are kept once.
        """
        lengths = np.array([len(series) for series in values], np.int64)
        if [len(stamps) for stamps in times] != lengths.tolist():
            raise ValueError("a series has not as many times as values")
        clocks: dict[bytes, int] = {}
        clock_of = [clocks.setdefault(t.astype("M8[us]").tobytes(), len(clocks)) for t in times]
        time_offsets = end_to_end(np.array([len(clock) // 8 for clock in clocks]))[clock_of]
        steps = int(lengths.max())
        spans = Spans(lengths, end_to_end(lengths), time_offsets, steps - lengths, steps, False)
        past, future = (
            None if parts is None else np.concatenate(parts, axis=1, dtype=float)
            for parts in (past_covariates, future_covariates)
        )
        all_times = np.frombuffer(b"".join(clocks), "M8[us]")
        return cls(names, np.concatenate(values, dtype=float), all_times, past, future, spans)

    @property
    def steps(self) -> int:
        return self.spans.steps if self.spans else len(self.times)

    @cached_property
    def by_ends(self) -> bool:
        """Whether the steps count towards each series' own end, and not along one clock."""
        spans = self.spans
        if spans is None:
            return False
        along_clock = spans.steps == len(self.times) and (spans.starts == spans.time_offsets).all()
        return not (spans.one_clock and along_clock)

    @cached_property
    def layout(self) -> Spans:
        """The spans, also of a plain panel, whose values count as flattened."""
        if self.spans:
            return self.spans
        lengths, zeros = np.full(len(self.names), self.steps), np.zeros(len(self.names), np.int64)
        return Spans(lengths, end_to_end(lengths), zeros, zeros, self.steps, one_clock=True)

    def series(self, row: int) -> Values:
        """One series' values, with no copy."""
        if self.spans is None:
            return self.values[row]
        offset = self.spans.offsets[row]
        return self.values[offset : offset + self.spans.lengths[row]]

    def series_times(self, row: int) -> Times:
        """The time of each value of `series(row)`."""
        offset = self.layout.time_offsets[row]
        return self.times[offset : offset + self.layout.lengths[row]]

    def lines(self, row: int, layer: Layer) -> list[Values]:
        """A series' values, or each of its own covariates of one kind."""
        if layer == "values":
            return [self.series(row)]
        if (block := getattr(self, layer)) is None:
            return []
        if self.spans is None:
            return list(block[row])
        offset = self.spans.offsets[row]
        return list(block[:, offset : offset + self.spans.lengths[row]])

    @cached_property
    def extents(self) -> tuple[Ints, Ints]:
        """The step of each series' first value, and the step after its last. 0 and 0 with none."""
        firsts, ends = np.zeros((2, len(self.names)), np.int64)
        for row, start in enumerate(self.layout.starts.tolist()):
            values = self.series(row)
            if len(values) and values[0] == values[0] and values[-1] == values[-1]:
                firsts[row], ends[row] = start, start + len(values)
            elif len(present := np.flatnonzero(values == values)):
                firsts[row], ends[row] = start + present[0], start + present[-1] + 1
        return firsts, ends

    def has(self, layer: Layer) -> bool:
        on_clock = layer == "future_covariates" and self.clock_covariates is not None
        return on_clock or getattr(self, layer) is not None

    def cut(self, rows: Rows, start: int, stop: int, layer: Layer = "values") -> Values:
        """(series, step), or (series, covariate, step), for steps from 0 to at most `steps`.

        It is NaN outside a series. For a slice of rows it may be a view.
        """
        own: Values | None = getattr(self, layer)
        if self.spans is None:
            assert own is not None
            return own[rows, ..., start:stop]
        spans = self.spans.part(rows)
        parts = [] if own is None else [spans.cut(own, start, stop)]
        if layer == "future_covariates" and self.clock_covariates is not None:
            clock = replace(
                spans,
                lengths=np.full_like(spans.lengths, len(self.times)),
                offsets=np.zeros_like(spans.offsets),
                starts=spans.starts - spans.time_offsets,
            )
            parts.append(clock.cut(self.clock_covariates, start, stop))
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def blocks(self, most_series: int | None = None) -> Iterator[tuple[slice, int]]:
        """Consecutive rows that are small enough to `cut` together, and their earliest step."""
        first, earliest = 0, self.steps
        for row, start in enumerate(np.maximum(self.layout.starts, 0).tolist()):
            size = (row + 1 - first) * (self.steps - min(earliest, start))
            if row > first and (size > _BLOCK_VALUES or row - first == most_series):
                yield slice(first, row), earliest
                first, earliest = row, self.steps
            earliest = min(earliest, start)
        yield slice(first, len(self.names)), earliest

    def groups(self, size: int) -> list[range]:
        """Consecutive rows that hold about so many values together."""
        numbers = end_to_end(self.layout.lengths) // size
        edges = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(numbers)]
        return [range(first, stop) for first, stop in pairwise(edges)]

    def part(self, rows: Rows) -> "Panel":
        """These series, on the same steps."""
        names = np.array(self.names, object)[rows].tolist()
        if self.spans:
            return replace(self, names=names, spans=self.spans.part(rows))
        past, future = (
            None if part is None else part[rows]
            for part in (self.past_covariates, self.future_covariates)
        )
        return Panel(names, self.values[rows], self.times, past, future)

    def until(self, step: int, ends: Ints | None = None) -> "Panel":
        """All before a step. Series that are cut at other `ends` are moved to end at that step."""
        spans = self.spans
        if spans is None:
            past, future = (
                None if part is None else part[..., :step]
                for part in (self.past_covariates, self.future_covariates)
            )
            return Panel(self.names, self.values[:, :step], self.times[:step], past, future)
        ends = np.full_like(spans.starts, step) if ends is None else ends
        lengths = np.clip(ends - spans.starts, 0, spans.lengths)
        spans = replace(spans, lengths=lengths, starts=spans.starts + step - ends, steps=step)
        if self.by_ends or (ends != step).any():
            return replace(self, spans=spans)
        marks = None if self.clock_covariates is None else self.clock_covariates[:, :step]
        return replace(self, spans=spans, times=self.times[:step], clock_covariates=marks)

    def aligned_at_ends(self) -> "Panel":
        """The same series, with each one's last value at the last step."""
        firsts, ends = self.extents
        steps = int((ends - firsts).max())
        spans = replace(self.layout, starts=self.layout.starts + steps - ends, steps=steps)
        if self.spans:
            return replace(self, spans=spans)
        past, future = (
            None if part is None else part.swapaxes(0, 1).reshape(part.shape[1], -1)
            for part in (self.past_covariates, self.future_covariates)
        )
        return Panel(self.names, self.values.reshape(-1), self.times, past, future, spans)

    def scaled(self, factors: Values) -> "Panel":
        """With each series' values times its factor."""
        if self.spans is None:
            return replace(self, values=self.values * factors[:, None])
        # Zeros take no memory until they are written, and a part uses few of them.
        scaled = replace(self, values=np.zeros(len(self.values)))
        for row, factor in enumerate(factors):
            scaled.series(row)[:] = self.series(row) * factor
        return scaled

    def with_clock_covariate(self, marks: Values) -> "Panel":
        """With one more future covariate, which has a value for each of the `times`."""
        if self.spans:
            earlier = [] if self.clock_covariates is None else list(self.clock_covariates)
            return replace(self, clock_covariates=np.array([*earlier, marks]))
        future = np.broadcast_to(marks, (len(self.names), 1, len(marks)))
        if self.future_covariates is not None:
            future = np.concatenate([self.future_covariates, future], axis=1)
        return replace(self, future_covariates=future)

    @cached_property
    def series_digests(self) -> dict[str, str]:
        """For each series, a digest of every value and time.

        It is the same however the series is held or lined up, so it covers the whole clock.
        """
        clock, digests = hashlib.sha256(self.times.tobytes()), {}
        nothing = np.full(len(self.times), np.nan)
        firsts, lengths = self.layout.time_offsets.tolist(), self.layout.lengths.tolist()
        for row, padded in enumerate(self._hashed_with_padding.tolist()):
            own = slice(firsts[row], firsts[row] + lengths[row])
            running = clock.copy() if padded else hashlib.sha256(self.times[own].tobytes())
            for layer in LAYERS:
                if not self.has(layer):
                    running.update(b"|")
                for line in self.lines(row, layer):
                    parts = (nothing[: own.start], line, nothing[own.stop :]) if padded else (line,)
                    for part in parts:
                        running.update(np.ascontiguousarray(part).data)
            if self.clock_covariates is not None:
                running.update(self.clock_covariates[:, slice(None) if padded else own].tobytes())
            digests[self.names[row]] = running.hexdigest()
        return digests

    @cached_property
    def digest(self) -> str:
        series = list(self.series_digests.items())
        if not self.by_ends and self._hashed_with_padding.all():
            return digest(series)
        spans, clock = self.layout, hashlib.sha256(self.times.tobytes()).hexdigest()
        return digest(series, clock, spans.steps, spans.starts.tolist(), spans.lengths.tolist())

    @property
    def _hashed_with_padding(self) -> NDArray[np.bool_]:
        spans = self.layout
        return spans.one_clock & (spans.lengths * _MOST_PADDING >= len(self.times))
