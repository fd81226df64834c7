"""What stands in the way of comparing imported scores with fresh ones."""

import pandas as pd

from harness.results.imported import Imported
from harness.results.stored_cell import StoredCell
from harness.results.table import Source


def import_warnings(sources: list[Source], rows: pd.DataFrame) -> list[str]:
    imports = [source for source in sources if isinstance(source, Imported)]
    warnings = [item.warning for item in imports if item.warning]
    cells = [source for source in sources if isinstance(source, StoredCell)]
    if imports and (differing := _on_other_data(cells, rows[rows["source"] == "imported"])):
        warnings.append(
            f"MIXED DATA: the imported scores of {len(differing)} series, such as "
            f"{min(differing)}, come from other values than the runs here, so the ranks do not "
            "compare like with like. Run on the published data, or import into another --out."
        )
    return warnings


def _on_other_data(cells: list[StoredCell], imported: pd.DataFrame) -> set[str]:
    """Imported scores come with no data, but RMSE² / (1 - R²) is the variance of their truth."""
    variances: dict[tuple[str, str], float] = {}
    for task in {cell.task for cell in cells}:
        test = task.panel.values[:, task.definition.windows.test_start :]
        for name, variance in zip(task.panel.names, test.var(axis=1), strict=True):
            variances[task.definition.config, name] = variance
    # Near 1, and at the 0 that stands for a constant truth, R² says nothing of the variance.
    telling = imported[(imported["seed"] == 0) & (imported["r2"] < 0.999) & (imported["r2"] != 0)]
    differing = set()
    for config, name, rmse, r2 in telling[["config", "series", "rmse", "r2"]].to_numpy():
        ours = variances.get((config, name))
        if ours is not None and not 0.99 * ours <= rmse**2 / (1 - r2) <= 1.01 * ours:
            differing.add(name)
    return differing
