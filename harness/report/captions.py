"""What each table says of itself: its metric, aggregation, coverage and warnings."""

from typing import Any

import pandas as pd

from harness.results.table import Results
from harness.scoring.bootstrap import has_intervals
from harness.scoring.contest import MIN_SERIES, Contest
from harness.scoring.metrics import IDLE

_AVERAGES = {
    "benchmarks": "mean over series, then configs, then benchmarks",
    "series": "mean over series, which all weigh the same",
}
_MOST_NAMED = 12
_BOOTSTRAP = "Intervals hold 95% of resamples of the series."
_COVERAGE = " Coverage is the share answered without a failure; the rest rank last."
_MARKS = ["partial", "synthetic"]

# For each view: what it shows, how it is aggregated (None: by the suite's weights), what
# its columns mean, and their layout.
_VIEWS: dict[str, tuple[str, str | None, str, dict[str, Any]]] = {
    "leaderboard": (
        "average rank by {metric}, 1 is best",
        None,
        f"{_BOOTSTRAP} Skill is the gain over seasonal naive.",
        {
            "in_title": ["skill_low", "skill_high", "tied_with_first", "standing", "source"],
            "intervals": {"avg_rank": ("rank_low", "rank_high")},
            "sections": "standing",
        },
    ),
    "series": (
        "{metric} of each entry, and the best",
        "mean over seeds",
        "A lead is sure if a paired t test over the series' windows tells the best from the next. "
        "A score is empty where the entry failed or did not run.",
        {"sections": "config", "number_format": ".4g"},
    ),
    "pairs": (
        "pairwise wins and skill by {metric}",
        None,
        f"A tie is half a win. {_BOOTSTRAP}",
        {
            "intervals": {name: (f"{name}_low", f"{name}_high") for name in ("win_rate", "skill")},
            "sections": "model",
        },
    ),
    "significance": (
        "Friedman and Nemenyi tests by {metric}",
        "mean over the series of each config and benchmark",
        "Entries that share a tie group do not differ at the 5% level.",
        {"sections": "benchmark"},
    ),
    "seeds": (
        "spread over seeds by {metric}",
        None,
        "Each seed is ranked against the other entries' means over their seeds.",
        {},
    ),
}


def marks(results: Results) -> list[str]:
    found = ["SYNTHETIC data"] if results.synthetic else []
    if results.partial:
        found.append(f"PARTIAL: {results.present} of {results.expected} series")
    return found


def marked(table: pd.DataFrame, results: Results) -> pd.DataFrame:
    return table.assign(partial=results.partial, synthetic=results.synthetic)


def heading(results: Results, subject: str) -> str:
    suffix = "".join(f" [{mark}]" for mark in marks(results))
    return f"{results.suite} ({', '.join(results.configs)}): {subject}{suffix}"


def captioned_scores(table: pd.DataFrame, results: Results) -> pd.DataFrame:
    table = marked(table, results)
    table.attrs = {
        "title": heading(results, "scores by series"),
        "notes": [*results.warnings, *results.notes],
        "in_title": _MARKS,
    }
    return table


def captioned_view(
    table: pd.DataFrame, view: str, contest: Contest, results: Results, warnings: list[str]
) -> pd.DataFrame:
    subject, aggregation, meaning, layout = _VIEWS[view]
    aggregation = aggregation or _AVERAGES[results.rules.equal_weights]
    sizes = table.attrs.get("group_sizes", {})
    metric, units = contest.metric, len(contest.series)
    facts: dict[str, Any] = {"metric": metric.title, "aggregation": aggregation, "series": units}
    facts = {name: fact for name, fact in facts.items() if name not in table}
    facts["undefined"] = contest.undefined
    table = marked(table.assign(**facts), results)
    unit = "Datasets" if metric.spans_channels else "Series"
    notes = [
        *warnings,
        *results.warnings,
        *remarks(contest, results, view),
        f"Averages are the {aggregation}. {unit}, counted in each config and benchmark: {units}.",
        meaning + _COVERAGE if "coverage" in table else meaning,
    ]
    if sizes:
        counts = ", ".join(f"{name} {size:,}" for name, size in sizes.items())
        notes.append(f"Series behind each column: {counts}.")
    of_scores = ("score", "score_sd", "score_min", "score_max")
    table.attrs = (
        {"number_format": ".2f"}
        | layout
        | {
            "title": heading(results, subject.format(metric=metric.label)),
            "notes": notes,
            "in_title": [*layout.get("in_title", []), *facts, *_MARKS],
            "headers": {name: name.replace("score", metric.name) for name in of_scores}
            | {name: f"{name} ({size:,})" for name, size in sizes.items()},
            "group_sizes": sizes,
            "formats": dict.fromkeys(of_scores, ".4g") | {"coverage": ".0%", "p_value": ".2g"},
        }
    )
    return table


def remarks(contest: Contest, results: Results, view: str) -> list[str]:
    """What a reader should know of this contest, short of a warning."""
    metric, notes = contest.metric, list(results.notes)
    if contest.undefined:
        notes.append(
            f"{metric.label} is undefined on {contest.undefined} series, which count for no entry."
        )
    if view in ("leaderboard", "pairs") and not has_intervals(contest):
        notes.append(f"No intervals: they need {MIN_SERIES} series, each with a score of its own.")
    notes += _on_idle_series(contest, results)
    point_only = {
        cell.entry
        for cell in results.cells.values()
        if cell.outcome.status == "done" and not cell.outcome.quantile_levels
    }
    if metric.quantiles and point_only:
        notes.append(
            f"No quantiles, so the point forecast stands for each: {', '.join(sorted(point_only))}."
        )
    entries = [line for line in contest.lines if not line.reference]
    if unranked := [f"{line.name} ({line.lacks})" for line in entries if line.lacks]:
        notes.append(f"Not ranked: {', '.join(unranked)}.")
    if any(line.lacks and line.coverage for line in entries):
        notes.append(
            "To rank an entry on what it has, choose with --config and --benchmark, or repeat "
            "its run."
        )
    blind = {
        f"{cell.entry} on {cell.config}"
        for cell in results.cells.values()
        if {trial["loss"] for trial in cell.planned.recipe.get("trials", ())} == {None}
    }
    if blind:
        notes.append(f"No trial had a score, so the first setting ran: {', '.join(sorted(blind))}.")
    if results.borrowed and view != "leaderboard":
        notes.append(f"Imported, wholly or in part: {', '.join(results.borrowed)}.")
    return notes


def _on_idle_series(contest: Contest, results: Results) -> list[str]:
    if IDLE.name not in results.rows:
        return []
    names = sorted(results.rows["series"][results.rows[IDLE.name] == 1].unique())
    shown = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        shown += f" and {len(names) - _MOST_NAMED:,} more (see `harness scores`)"
    if not names:
        return []
    effect = ", and so left out of the skill" if contest.idle.any() else ""
    return [f"Idle or near-constant{effect}: {shown}."]
