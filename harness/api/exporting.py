"""Stored forecasts, beside the truth."""

from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Literal, TypedDict, Unpack

import pandas as pd
import pyarrow as pa

from harness.api.opening import Folder, FolderOrRun, open_results
from harness.choices import Names, choose_one
from harness.errors import HarnessError
from harness.report.captions import heading
from harness.results.export import Export
from harness.suites.choice import given_options

MAX_FRAME_ROWS = 20_000_000


class ForecastOptions(TypedDict, total=False):
    """Which forecasts. Each defaults to all, but for `suite`: the one that ran last."""

    models: Names
    series: Names
    suite: str | None
    configs: Names
    benchmarks: Names


def forecasts(results: FolderOrRun = "results", **options: Unpack[ForecastOptions]) -> pd.DataFrame:
    """A row for each entry, config, series, seed and step, with the forecast as it is scored."""
    export = _export(results, options)
    if export.most_rows > MAX_FRAME_ROWS:
        raise HarnessError(
            f"That is {export.most_rows:,} rows, and a frame may have {MAX_FRAME_ROWS:,}. Choose "
            "models, configs or series, or write a file with export_forecasts."
        )
    return pa.concat_tables(export.tables()).to_pandas()


def export_forecasts(
    results: FolderOrRun = "results",
    *,
    out: Folder | BinaryIO,
    format: Literal["csv", "parquet"] | None = None,
    **options: Unpack[ForecastOptions],
) -> pd.DataFrame:
    """Write what `forecasts` returns, of any size. Returns the count of rows.

    The format defaults to Parquet for a name that ends in .parquet, and else to CSV.
    """
    from harness.report.files import write_tables, written

    export = _export(results, options)
    by_name = "parquet" if str(out).lower().endswith(".parquet") else "csv"
    style = choose_one("format", format or by_name, ("csv", "parquet"))
    with written(Path(out)) if isinstance(out, str | PathLike) else nullcontext(out) as file:
        rows = write_tables(export.tables(), file, style)
    summary = pd.DataFrame({"rows": [rows], "format": [style]})
    title = heading(export.results, f"{rows:,} rows of forecasts")
    summary.attrs = {"title": title, "notes": export.results.notes}
    return summary


def _export(results: FolderOrRun, options: ForecastOptions) -> Export:
    given = given_options(options, ForecastOptions)
    chosen = {name: given.get(name) for name in ("configs", "benchmarks")}
    found = open_results(results, given.get("suite"), to_compare=False, **chosen)
    return Export.choose(found, given.get("models"), given.get("series"))
