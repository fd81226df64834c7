"""The behaviours of a user's series: labels for the leaderboard, and a way to choose series."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from harness.choices import choose
from harness.data.behaviour.selection import CRITERIA, qualifiers, sampled
from harness.errors import HarnessError
from harness.progress import Progress
from harness.suites.own_options import OwnOptions

if TYPE_CHECKING:
    from harness.data.behaviour.profile import Profile

NO_BEHAVIOUR = "other"
# A size, not a time, so that the table has the same columns on every machine.
MOST_VALUES_UNASKED = 5_000_000
MOST_SERIES_UNASKED = 2_000

Behaviours = dict[str, list[str]]


def find_behaviours(
    profile: Callable[[], "Profile"],
    names: list[str],
    values: int,
    options: OwnOptions,
    progress: Progress,
) -> tuple[Behaviours, str]:
    """The series that show each behaviour, if they are to be labelled, and a line that says so."""
    asked = bool(options.group_by == "behaviour" or options.benchmarks or options.sample)
    if options.group_by == "none" or options.multivariate:
        if asked:
            raise HarnessError("Behaviours cannot be had with --group-by none or --multivariate.")
        return {}, "none (--group-by)"
    if not asked and (values > MOST_VALUES_UNASKED or len(names) > MOST_SERIES_UNASKED):
        return {}, "none at this size; --group-by behaviour adds them, and reruns no model"
    scores = profile().scores(progress)
    behaviours = {behaviour: qualifiers(scores, behaviour) for behaviour in CRITERIA}
    labelled = {name for members in behaviours.values() for name in members}
    behaviours[NO_BEHAVIOUR] = [name for name in names if name not in labelled]
    behaviours = {behaviour: members for behaviour, members in behaviours.items() if members}
    sizes = ", ".join(f"{behaviour} {len(members):,}" for behaviour, members in behaviours.items())
    return behaviours, f"{sizes} (--group-by, --benchmark, --sample)"


def chosen_series(names: list[str], behaviours: Behaviours, options: OwnOptions) -> list[str]:
    """All the series, unless --benchmark or --sample chooses among them by behaviour."""
    wanted = choose("benchmark", options.benchmarks, (*CRITERIA, NO_BEHAVIOUR))
    if not (wanted or options.sample):
        return names
    chosen: set[str] = set()
    for behaviour in wanted or behaviours:
        members = behaviours.get(behaviour, [])
        chosen.update(sampled(members, options.sample or len(members)))
    if not chosen:
        raise HarnessError(
            f"No series is in {' or '.join(wanted)}. Drop --benchmark, or see each series' "
            "behaviours with `harness profile`."
        )
    return [name for name in names if name in chosen]
