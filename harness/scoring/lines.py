"""The lines of a leaderboard, and what stands beside each one's name."""

from collections import Counter
from dataclasses import dataclass, field

from harness.results.table import Results


@dataclass(frozen=True)
class Line:
    """An entry or a reference line.

    `source` is run, imported or mixed. `coverage` is the share of the series that it answered in
    full, and `lacks` says why it cannot be ranked.
    """

    name: str
    reference: bool = False
    source: str = "run"
    coverage: float = 1.0
    lacks: str | None = None
    caveats: list[str] = field(default_factory=list)

    @property
    def ranked(self) -> bool:
        return not (self.reference or self.lacks)


def caveats_of(results: Results, source_ids: list[int]) -> list[str]:
    """What a reader should know of the line whose rows came from these sources."""
    corpus = results.rules.corpus
    caveats = [text for number in source_ids for text in results.sources[number].caveats(corpus)]
    cells = [results.cells[number] for number in source_ids if number in results.cells]
    if cells and results.store.flagged(cells[0].planned):
        caveats.append("FLAGGED by the memorisation probe")
    windows: Counter[str] = Counter()
    for cell in cells:
        windows.update(cell.outcome.windows)
    if windows["fallback"]:
        share = 100 * windows["fallback"] / windows.total()
        caveats.append(f"fell back on {share:.3g}% of its windows")
    return list(dict.fromkeys(caveats))
