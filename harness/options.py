"""The options that say what to forecast, each declared once.

A line in one of the four groups below is a typed keyword of the API, a flag of the command with
its help, a key of a saved suite, and an attribute of `OwnOptions`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, TypedDict, get_args, get_origin

from harness.choices import Names

if TYPE_CHECKING:
    import pandas as pd

Place = str | PathLike[str]
DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]
Duplicates = Literal["mean", "sum", "max", "first", "last"]
Files = Literal["series", "parts"]
Gaps = Literal["missing", "zero"]


class ArrowTable(Protocol):
    """A table that Arrow can read, such as Arrow's own or Polars' data frame."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


@dataclass(frozen=True)
class Flag:
    """What an option's name and type leave unsaid.

    `name` is the flag, where it is not the keyword. `least` is the smallest number allowed, and
    `saved` says whether a saved suite can hold the option.
    """

    help: str
    metavar: str | None = None
    name: str | None = None
    least: int = 1
    saved: bool = True


class SeriesOptions(TypedDict, total=False):
    """The options that say which series to take."""

    suite: Annotated[
        Place | None, Flag("default: demo; see `harness suites`", "NAME|FILE.toml", saved=False)
    ]
    data: Annotated[
        "Place | pd.DataFrame | pd.Series[Any] | ArrowTable | None",
        Flag("your own file or folder; with --suite, that suite's data", "PATH"),
    ]
    configs: Annotated[Names, Flag("default: all", "C", name="--config", saved=False)]
    benchmarks: Annotated[Names, Flag("default: all", "B", name="--benchmark")]
    partial: Annotated[bool, Flag("go on if some series are absent or too short")]
    series: Annotated[Names, Flag("only these series; takes commas", "NAME")]
    target: Annotated[str | None, Flag("the column to forecast", "COLUMN")]
    sample: Annotated[int | None, Flag("at most so many series of each behaviour", "N")]


class ReadingOptions(TypedDict, total=False):
    """The options for reading a table. Each replaces a guess, or settles what cannot be guessed."""

    encoding: Annotated[str | None, Flag("default: utf-8", "NAME")]
    separator: Annotated[str | None, Flag("or tab", "CHARACTER")]
    header_line: Annotated[int | None, Flag("the line of column names; 0 for none", "N", least=0)]
    decimal: Annotated[DecimalMark | None, Flag("the decimal mark")]
    files: Annotated[Files | None, Flag("what the files of a folder are")]
    time_column: Annotated[Names, Flag("or two: date,time", "COLUMN")]
    id_column: Annotated[Names, Flag("several, or none for a wide table", "COLUMN")]
    past_covariates: Annotated[Names, Flag("known up to the origin", "COLUMNS")]
    future_covariates: Annotated[Names, Flag("known in advance", "COLUMNS")]
    date_order: Annotated[DateOrder | None, Flag("the order of day, month and year")]
    time_format: Annotated[
        str | None, Flag("s, ms, us, ns, excel, steps, or as %d.%m.%Y", "FORMAT")
    ]
    time_zone: Annotated[str | None, Flag("the data's local time, such as Europe/Prague", "ZONE")]
    utc_stamps: Annotated[bool, Flag("times that name no zone are UTC, not local")]
    step: Annotated[
        str | None,
        Flag("such as 30s, 5min, 1h, 1d, 1w, 1mo, workday, half-month or quarter", "STEP"),
    ]
    duplicates: Annotated[Duplicates | None, Flag("default: refuse")]
    gaps: Annotated[Gaps | None, Flag("default: missing; zero means no traffic")]
    counters: Annotated[bool, Flag("the values are running totals: take their rise")]
    holidays: Annotated[Place | None, Flag("such as CZ or US-CA, or a file of dates", "CODE|FILE")]


class WindowOptions(TypedDict, total=False):
    """The options that size the windows of any suite."""

    context: Annotated[int | None, Flag("steps that a model sees, instead of the config's", "N")]
    horizon: Annotated[
        int | list[int] | None,
        Flag("steps to forecast, instead of the config's; takes commas", "N"),
    ]


class OwnTaskOptions(TypedDict, total=False):
    """The options that say what to forecast of the user's own data."""

    season: Annotated[int | None, Flag("the steps in a season; default: by the step", "N")]
    windows: Annotated[int | None, Flag("horizons to test on; default: the last fifth", "N")]
    strategy: Annotated[
        Literal["rolling", "fixed"] | None, Flag("fixed forecasts the last horizon only")
    ]
    cut: Annotated[
        Literal["time", "ends"] | None,
        Flag("test all series at one time, or each at its own end; default: as suits the data"),
    ]
    stride: Annotated[int | None, Flag("steps between origins; default: the horizon", "N")]
    expanding: Annotated[bool, Flag("give each model all the history that it can use")]
    multivariate: Annotated[bool, Flag("forecast the series together, as channels")]
    clip: Annotated[
        Literal["zero", "none"] | None, Flag("default: zero, unless a value is negative")
    ]
    group_by: Annotated[
        Literal["behaviour", "none"] | None,
        Flag(
            "behaviours only add columns to the leaderboard; default: behaviour, for data up to a "
            "fixed size"
        ),
    ]
    name: Annotated[str | None, Flag("the suite's name in the results", "NAME")]
    save_suite: Annotated[
        Place | None, Flag("keep these options, for --suite", "FILE.toml", saved=False)
    ]


class DataOptions(SeriesOptions, ReadingOptions):
    """The options that say which series to take, and how to read them."""


class TaskOptions(DataOptions, WindowOptions, OwnTaskOptions):
    """All the options: which series to take, and what to forecast of them."""


@dataclass(frozen=True)
class Option:
    """One declaration, taken apart.

    `kind` is the type of one value: bool, int or str. `many` says whether the option takes several
    values, and `choices` lists the allowed ones, if they are few.
    """

    flag: Flag
    kind: type
    many: bool
    choices: tuple[str, ...] | None


def options_in(group: type) -> dict[str, Option]:
    """The options that a group declares, by their keywords."""
    return {keyword: _option(*get_args(hint)) for keyword, hint in group.__annotations__.items()}


def _option(hint: Any, flag: Flag) -> Option:
    first, *others = get_args(hint) or [hint]
    return Option(
        flag,
        kind=first if first in (bool, int) else str,
        many=any(get_origin(other) in (list, Iterable) for other in others),
        choices=get_args(first) if get_origin(first) is Literal else None,
    )


OPTIONS = options_in(TaskOptions)


def flag(keyword: str) -> str:
    """How a keyword of the API is spelt on the command line."""
    declared = OPTIONS[keyword].flag.name if keyword in OPTIONS else None
    return declared or "--" + keyword.replace("_", "-")
