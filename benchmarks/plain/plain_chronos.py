"""The library's `predict`, on one series' windows at a time."""

from chronos_adapters import Chronos2, Chronos3, ChronosBolt
from model_call import PlainCall, with_library

from netts_protocol import Setup

ADAPTERS = {"chronos": Chronos2, "chronos-3": Chronos3, "chronos-bolt": ChronosBolt}


def start(setup: Setup) -> PlainCall:
    library = ADAPTERS[setup.model](with_library(setup))
    return lambda series: library.predict(series.batch(setup.task.horizon)).point
