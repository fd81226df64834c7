"""How much of the user's series each model gets, and how much of that validates."""

from dataclasses import replace

import numpy as np

from harness.data.spans import Ints
from harness.suites.own_options import OwnOptions
from harness.suites.windows import Windows

_CONTEXT_SEASONS, _LEAST_CONTEXT, _MOST_CONTEXT = 7, 168, 2048


def choose_contexts(
    windows: Windows, histories: Ints, season: int, options: OwnOptions
) -> tuple[Windows, int | None]:
    """The windows with their contexts, and the usual look-back if no one length suits all series.

    `histories` count the steps before each series' first origin.
    """
    shortest, short, median, longest = (
        int(steps) for steps in np.quantile(histories, [0, 0.1, 0.5, 1], method="lower")
    )
    # The validation part is equally long in all series, so the short ones bound it.
    validation = min(windows.test_start - windows.train_end, max(windows.horizon, short // 2))
    if options.context:
        return replace(
            windows, context=options.context, train_end=windows.test_start - validation
        ), None
    usual = min(max(_CONTEXT_SEASONS * season, _LEAST_CONTEXT), max(_MOST_CONTEXT, 2 * season))
    # Half of what a horizon leaves of the training part is for windows to slide over.
    room = (median - validation - windows.horizon) // 2
    if room < min(usual, windows.horizon // 2):
        # Stopping early is worth less than a context that bears on the horizon.
        validation, room = 0, (median - windows.horizon) // 2
    training = min(
        _whole_cycles(min(usual, max(room // season * season, season, 2)), season), longest
    )
    windows = replace(windows, train_end=windows.test_start - validation)
    if options.expanding:
        return replace(windows, training_context=training), None
    usual = _whole_cycles(usual, season)
    context = min(usual, longest)
    windows = replace(windows, training_context=training if training < context else None)
    if context > shortest:
        return windows, usual
    return replace(windows, context=context), None


def _whole_cycles(context: int, season: int) -> int:
    """Prophet fits a cycle only if the first and last times are two whole cycles apart."""
    return context + 1 if season > 1 and context == 2 * season else context
