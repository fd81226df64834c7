"""What each column of a table is for, and which hold the values."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from harness.data.tables.bookkeeping import find_bookkeeping
from harness.data.tables.cells import QUANTITY
from harness.data.tables.ids import Ids, guess_ids, is_id_name, read_ids
from harness.data.tables.names import first_named, listed, pick, quoted
from harness.data.tables.reading import Reading
from harness.data.tables.sheet import UNNAMED, Sheet
from harness.data.tables.stamps import Stamps
from harness.errors import HarnessError

_TARGETS = ("y", "target", "value", "n bytes")
# Fewer different numbers among text are labels, such as a port's speed.
_LEAST_QUANTITIES = 5


@dataclass(frozen=True)
class Roles:
    time: list[str]
    ids: Ids | None
    targets: list[str]
    past: list[str]
    future: list[str]
    unused: list[str]
    bookkeeping: set[str]

    def __str__(self) -> str:
        ids = f"series in {listed(self.ids.columns)}" if self.ids else "a series in each column"
        parts = [
            f"times in {listed(self.time)} (--time-column)",
            f"{ids} (--id-column)",
            f"values in {listed(self.targets)} (--target)",
        ]
        others = ("past covariates", self.past), ("future covariates", self.future)
        parts += [
            f"{role} {listed(names)}" for role, names in (*others, ("unused", self.unused)) if names
        ]
        return "; ".join(parts)


def find_roles(sheet: Sheet, time: list[str], stamps: Stamps, reading: Reading) -> Roles:
    def given(option: str, names: list[str]) -> list[str]:
        columns = pick(option, names, sheet.types, sheet.label)
        if taken := _without(columns, free):
            raise HarnessError(f"{option} {quoted(taken[0])}: that column has another role.")
        free[:] = _without(free, columns)
        return columns

    free = _without(sheet.types, time)
    id_columns = [] if reading.id_column == ["none"] else given("--id-column", reading.id_column)
    targets = given("--target", [reading.target] if reading.target else [])
    past = given("--past-covariates", reading.past_covariates)
    future = given("--future-covariates", reading.future_covariates)

    numbers = [column for column in free if sheet.kinds[column] == "number"]
    spare = len(numbers) + len(targets) > 1
    must_guess = spare and not (id_columns and targets)
    bookkeeping = find_bookkeeping(sheet, numbers, stamps) if must_guess else set()
    ids = read_ids(sheet, id_columns) if id_columns else None
    if not reading.id_column:
        ids = guess_ids(sheet, [c for c in free if c not in bookkeeping], stamps, spare)
    free = _without(free, ids.columns if ids else sheet.keys)
    targets = targets or _guess_targets(sheet, free, bookkeeping, long=ids is not None)
    if ids and len(targets) > 1:
        may_be_wide = sheet.rows == len(stamps.utc)
        wide = " If each is a series, give --id-column none." if may_be_wide else ""
        raise HarnessError(
            f"{sheet.label}: the series in {listed(ids.columns)} have several columns of numbers. "
            f"Run one at a time, as --target: {listed(targets)}.{wide}"
        )
    return Roles(time, ids, targets, past, future, _without(free, targets), bookkeeping)


def roles_like(sheet: Sheet, model: Roles, reading: Reading) -> Roles:
    """The roles of a sheet that has the same columns as the one that `model` was found in."""
    if model.ids:
        return replace(model, ids=read_ids(sheet, model.ids.columns))
    if reading.target:
        return model
    # A wide table's series may be empty in one file and not in another.
    free = _without(sheet.types, [*model.time, *model.past, *model.future, *sheet.keys])
    filled = {c for c in model.targets if sheet.kinds[c] != "empty"}
    numbers = [c for c in free if c in filled or _holds_values(sheet, c)]
    named = [c for c in numbers if c in filled or not c.startswith(UNNAMED)]
    targets = _among(sheet, named, model.bookkeeping, long=False) or model.targets
    return replace(model, targets=targets, unused=_without(free, targets))


def _without(columns: Iterable[str], others: Iterable[str]) -> list[str]:
    taken = set(others)
    return [column for column in columns if column not in taken]


def _holds_values(sheet: Sheet, column: str) -> bool:
    """Also with units, or among much text, so that reading it names the cell that is no number."""
    if sheet.kinds[column] != "text":
        return sheet.kinds[column] == "number"
    return len(set(filter(QUANTITY.fullmatch, sheet.sample(column)))) >= _LEAST_QUANTITIES


def _among(sheet: Sheet, numbers: list[str], bookkeeping: set[str], long: bool) -> list[str]:
    """Those of these columns of numbers that are to be forecast."""
    numbers = [column for column in numbers if not is_id_name(column)]
    # Among named columns, one with no name numbers the rows.
    numbers = [column for column in numbers if not column.startswith(UNNAMED)] or numbers
    standard = first_named(numbers, _TARGETS if long or "ds" in sheet.types else ("target",))
    return standard or _without(numbers, bookkeeping) or numbers


def _guess_targets(sheet: Sheet, free: list[str], bookkeeping: set[str], long: bool) -> list[str]:
    numbers = _among(sheet, [c for c in free if _holds_values(sheet, c)], bookkeeping, long)
    if not numbers:
        raise HarnessError(
            f"{sheet.label}: no column holds plain numbers to forecast. "
            + (
                f"Export {listed(free)} without units, or give a --target to see the first value "
                "that is no number."
                if free
                else "Each has another role: check the --time-column and --id-column."
            )
        )
    return numbers
