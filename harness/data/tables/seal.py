"""Whether a split leaves anything to a model that only the rows after it could tell."""

from dataclasses import dataclass

import numpy as np

from harness.data.panel import Panel
from harness.data.tables.clock import Clock
from harness.data.tables.names import quoted
from harness.data.tables.placing import Indices
from harness.data.tables.stamps import shown
from harness.errors import HarnessError


@dataclass(frozen=True, eq=False)
class Seal:
    """What the reading took from which rows. Its steps are those of the first of the `clocks`.

    The panel begins at `first_step`. `deciding_steps` has that of each future covariate.
    `first_values` has the step of each series' first value, if gaps were filled with zeros.
    `cleared_ends` has each last step that is missing because its series' rows end within it.
    """

    clocks: list[Clock]
    first_step: int
    deciding_steps: dict[str, int]
    first_values: dict[str, int]
    cleared_ends: dict[str, int]

    def unseen(self, origin: int) -> dict[str, str]:
        """The series that only their later rows make known, each with that fault."""
        return {
            name: "has no value before the split, so its zeros would show that it has some later"
            for name, step in self.first_values.items()
            if step >= self.first_step + origin
        }

    def check(self, panel: Panel, origins: Indices, last_origin: int, uses_dates: bool) -> None:
        """`origins` has each series' first. `uses_dates` says that a covariate goes by the date."""
        clock = self.clocks[0]
        shifts = self.first_step + panel.layout.time_offsets - panel.layout.starts
        for own in self.clocks:
            _check_steps(own, clock.utc[(origins + shifts).max()])
        guessed = clock.guessed_offsets[clock.guessed_offsets >= (origins + shifts).min()]
        if len(guessed) and (clock.grid.on_wall or uses_dates):
            raise HarnessError(
                f"{clock.timing.label}: no row tells the offset from UTC at "
                f"{shown(clock.wall[guessed[0]])}, after the split, and a guess would show a model "
                "which rows exist. Give the --time-zone."
            )
        for name, shift in zip(panel.names, shifts.tolist(), strict=True):
            if (step := self.cleared_ends.get(name, len(clock.utc))) < last_origin + shift:
                raise HarnessError(
                    f"{clock.timing.label}: the series {quoted(name)} ends within the step at "
                    f"{shown(clock.wall[step])}, and a model would see that step missing only "
                    "because no rows follow. Give --cut ends, or remove its rows of that step."
                )
        for number, (column, deciding) in enumerate(self.deciding_steps.items()):
            # A gap in the history is harmless, unless later rows decide whether it is filled.
            firsts = np.where(origins + shifts <= deciding, panel.extents[0], origins)
            unknown = np.isnan(
                panel.cut(slice(None), 0, panel.steps, "future_covariates")[:, number]
            )
            unknown &= np.arange(panel.steps) >= firsts[:, None]
            if unknown.any():
                row, step = divmod(int(unknown.argmax()), panel.steps)
                raise HarnessError(
                    f"{clock.timing.label}: the future covariate {quoted(column)} is not known for "
                    f"the series {quoted(panel.names[row])} in the step at "
                    f"{shown(clock.wall[step + shifts[row]])}, so it would show a model which rows "
                    "exist. Give it one value for each series at every time, in rows with an empty "
                    "target if need be, or name it in --past-covariates instead."
                )


def _check_steps(clock: Clock, split: int) -> None:
    """The rows before the split must give the same steps when they are read alone."""
    grid, timing = clock.grid, clock.timing
    earlier = np.concatenate(clock.slots) < np.searchsorted(clock.utc, split)
    if not len((history := timing.of_earliest(earlier)).intervals):
        return
    alone = history.grid(clock.reading)
    if alone.step != grid.step:
        fix = f"Give the true --step, such as {grid.step}"
    elif not np.array_equal(alone.starts - alone.times, (grid.starts - grid.times)[earlier]):
        fix = "Move the times onto the starts of their steps"
    else:
        return
    raise HarnessError(
        f"{timing.label}: its rows from the split at {shown(split)} UTC on keep other steps than "
        f"the earlier ones of {alone.step}, which would show a model what is to come. {fix}, or "
        "remove the rows that are off the earlier steps."
    )
