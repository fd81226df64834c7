"""The library's `forecast` on one series' windows at a time, padded as in NetTS's runs."""

from model_call import PlainCall, with_library
from timesfm_2 import TimesFM2

from netts_protocol import Setup


def start(setup: Setup) -> PlainCall:
    library = TimesFM2(with_library(setup))
    return lambda series: library.predict(series.batch(setup.task.horizon)).point
