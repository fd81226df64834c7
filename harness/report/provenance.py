"""Where each entry's results came from, and what they cost."""

import json
from typing import Any

from harness.report.tables import one_line
from harness.results.stored_cell import StoredCell
from harness.results.table import Results


def costs(results: Results) -> dict[str, tuple[str, dict[str, float]]]:
    """For each kind of cost, its title and each entry's. Only wholly measured entries have one."""
    entries: dict[str, list[StoredCell]] = {}
    borrowed = results.borrowed
    for cell in results.cells.values():
        if cell.label not in borrowed:
            entries.setdefault(one_line(cell.label), []).append(cell)
    time, memory, size = {}, {}, {}
    for name, cells in entries.items():
        if all(cell.outcome.status == "done" for cell in cells):
            series = sum(len(cell.task.panel.names) for cell in cells)
            time[name] = sum(cell.outcome.seconds for cell in cells) / series
            memory[name] = max(cell.outcome.peak_memory_bytes for cell in cells) / 2**20
            size[name] = max(cell.outcome.hello.get("parameter_count", 0) for cell in cells)
    return {
        "time": ("seconds per series", time),
        "memory": ("peak memory in MiB", memory),
        "parameters": ("parameter count", size),
    }


def provenance(results: Results) -> list[dict[str, Any]]:
    """For each entry, a record of facts for each source of its rows. Reference lines come last."""
    entries: dict[str, list[dict[str, str]]] = {}
    for source in sorted(results.sources.values(), key=lambda s: (s.label != s.entry, s.label)):
        facts = {name: _text(value) for name, value in source.facts().items() if value}
        entries.setdefault(one_line(source.label), []).append(facts)
    return [{"name": name, "cells": cells} for name, cells in entries.items()]


def _text(value: object) -> str:
    if isinstance(value, dict):
        value = ", ".join(
            f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in value.items()
        )
    return one_line(f"{value!s:.2000}")
