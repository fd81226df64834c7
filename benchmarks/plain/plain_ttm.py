"""granite-tsfm's network, on one window at a time."""

import numpy as np
from model_call import PlainCall, Series, with_library
from ttm_adapter import TinyTimeMixer

from netts_protocol import Setup, Values


def start(setup: Setup) -> PlainCall:
    library = TinyTimeMixer(with_library(setup))

    def forecast(series: Series) -> Values:
        batch = series.batch(setup.task.horizon)
        windows = (batch.part(slice(row, row + 1)) for row in batch.windows)
        return np.vstack([library.predict(window).point for window in windows])

    return forecast
