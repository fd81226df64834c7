"""Local time. The hour that a clock change repeats is told apart by the order of the rows."""

from dataclasses import replace
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from harness.data.tables.codes import Codes, Marks
from harness.data.tables.dates import NO_TIME
from harness.data.tables.sheet import Sheet
from harness.data.tables.stamps import Stamps, instants, shown, wall_clock
from harness.data.tables.steps import DAY, HOUR, SECOND, Micros
from harness.errors import HarnessError


def find_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise HarnessError(f"--time-zone {name}: give one such as Europe/Prague or UTC.") from None


def in_zone(sheet: Sheet, stamps: Stamps, series: Codes, zone: ZoneInfo, utc: bool) -> Stamps:
    """`series` has each row's series. `utc` says that stamps with no zone are not local."""
    if stamps.fixed or utc:
        return replace(stamps, wall=wall_clock(stamps.utc, zone), fixed=True, zone=zone)
    # A date stands for its whole day, which exists even if its midnight was skipped.
    dates = not (stamps.wall % (DAY * SECOND)).any()
    readings = [
        instants(stamps.wall, zone, summer, "shift_forward" if dates else "NaT")
        for summer in (True, False)
    ]
    if (skipped := np.flatnonzero(readings[0] == NO_TIME)).size:
        raise sheet.fault(
            stamps.codes.first_row(skipped[0]),
            f"the clocks of {zone.key} skipped {shown(stamps.wall[skipped[0]])}. Check the "
            "--time-zone, or add --utc-stamps if the times are in UTC.",
        )
    early, late = np.sort(readings, axis=0)
    second = _second_passes(stamps, series, early, late)
    shifts = ((rows, np.where(second[rows], len(early), 0)) for rows in stamps.codes.pieces)
    codes = Codes.of(stamps.codes[rows] + shift for rows, shift in shifts)
    both = replace(stamps, utc=np.concatenate([early, late]), wall=np.tile(stamps.wall, 2))
    return replace(both, fixed=True, zone=zone).with_codes(codes)


def _second_passes(stamps: Stamps, series: Codes, early: Micros, late: Micros) -> Marks:
    """The rows from after a clock went back. `early` and `late` are each stamp's two readings.

    Among rows that are in no order there are none, so that their values conflict.
    """
    hours, found = stamps.wall // (HOUR * SECOND), np.zeros(len(series), bool)
    repeated = hours[early != late]
    # Jitter can put the first pass's first row into the hour before.
    near = stamps.codes.marked(np.isin(hours, [repeated - 1, repeated]))
    if not near.any():
        return found
    rows = list(zip(np.flatnonzero(near), series[near], stamps.codes[near], strict=True))
    one_series = series.marked(np.arange(series.table.max() + 1) == rows[0][1])
    moves = np.diff(stamps.wall[stamps.codes[one_series]])
    moves = moves[moves != 0]
    if not len(moves) or 0.1 < (rising := np.mean(moves > 0)) < 0.9:
        return found
    jitter = np.median(np.abs(moves)) / 4
    latest: dict[int, tuple[int, int, bool]] = {}
    for row, own, code in rows[:: 1 if rising > 0.5 else -1]:
        wall, utc, went_back = latest.get(own, (0, 0, False))
        ahead = stamps.wall[code] - wall
        went_back = abs(ahead) < 2 * HOUR * SECOND and (went_back or ahead < -jitter)
        is_second = went_back or abs(early[code] - utc) <= jitter
        latest[own] = stamps.wall[code], (late if is_second else early)[code], went_back
        found[row] = is_second and early[code] != late[code]
    return found
