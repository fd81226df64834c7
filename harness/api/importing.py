"""Bringing in scores that NetTS-eval computed."""

import pandas as pd

from harness.api.opening import Folder
from harness.choices import as_path
from harness.results.store import Store


def import_results(path: Folder, *, out: Folder = "results") -> pd.DataFrame:
    """Add a results folder of NetTS-eval to `out`. Returns a row for each entry and config."""
    from harness.results.netts_eval import SUITE, read_results

    folder = as_path("out", out)
    imports = read_results(as_path("path", path), Store(folder).imports(SUITE))
    Store.create(folder).add_run(SUITE, [], imports)
    table = pd.DataFrame(
        {
            "model": item.entry,
            "config": item.config,
            "series": int((item.rows["seed"] == 0).sum()),
            "seeds": int(item.rows["seed"].max()) + 1,
            "failed": int((item.rows["status"] == "failed").sum()),
            "flagged": item.warning is not None,
        }
        for item in imports
    ).sort_values(["model", "config"], ignore_index=True)
    table.attrs = {
        "title": f"Imported into {out}",
        "notes": [item.warning for item in imports if item.warning],
    }
    return table
