"""Records of format 1, read as today's. Nothing on disk is rewritten, so a kill loses nothing."""

from dataclasses import replace
from functools import cache
from typing import Any

from harness.catalog.entries import is_built_in
from harness.catalog.families import list_families
from harness.suites.task import ALL_SERIES, Definition


def planned_cell(record: dict[str, Any]) -> dict[str, Any]:
    """A cell of a run's record. Format 1 had other names, and did not say what is built in."""
    if "version" not in record:
        return record
    renamed = {"version": "setup_digest", "revision": "entry_digest"}
    recipe = record.get("recipe", {})
    built_in = not recipe.get("image") and recipe.get("model") in _built_in_models()
    return {renamed.get(key, key): value for key, value in record.items()} | {"built_in": built_in}


def task_definition(definition: Definition) -> Definition:
    """Format 1 made a benchmark of each behaviour in a user's own data. They become labels."""
    if ALL_SERIES not in definition.expected or len(definition.expected) == 1:
        return definition
    names = list(dict.fromkeys(name for group in definition.benchmarks.values() for name in group))
    too_short = max(
        count - len(definition.benchmarks.get(group, ()))
        for group, count in definition.expected.items()
    )
    return replace(
        definition,
        benchmarks={ALL_SERIES: names},
        expected={ALL_SERIES: len(names) + too_short},
        behaviours={b: group for b, group in definition.benchmarks.items() if b != ALL_SERIES},
    )


@cache
def _built_in_models() -> set[str]:
    families = (family for family in list_families().values() if is_built_in(family))
    return {name for family in families for name in family.manifest.models}
