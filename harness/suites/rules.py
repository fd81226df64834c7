"""What a suite states of itself, for the code above: its weights, its data and its labels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from harness.data.croissant import Credit

Group = tuple[str, str]  # a config and a benchmark


@dataclass(frozen=True)
class Rules:
    """What the code that ranks and reports needs to know of a suite. Its tasks name its metrics."""

    # Which of the two weigh the same in an average.
    equal_weights: Literal["benchmarks", "series"] = "benchmarks"
    # The public data that it is made of, by the name under which entries declare training on it.
    corpus: str | None = None
    # What an export says of that data's origin and licence.
    credit: Credit | None = None
    # Whether a profile gives TFB's characteristics, and not NetTS's behaviours.
    has_characteristics: bool = False
    # Whether its series are the user's own, and so may have other values from one run to the next.
    users_data: bool = False
    # Whether series that hardly move in the test part are named, and left out of the skill.
    sets_idle_series_aside: bool = False
    # Whether the leaderboard counts the series on which each entry is best.
    counts_first_places: bool = False
    # The level that a series' name puts it on, if the suite has levels.
    level_of: Callable[[str], str] | None = None
    # The series of each group, for all its own configs and these: what published scores cover.
    published_series: Callable[[Iterable[str]], dict[Group, list[str]]] = lambda configs: {}


OWN_DATA = Rules(equal_weights="series", users_data=True, sets_idle_series_aside=True)
