"""The seasonal naive forecast."""

import numpy as np

from netts_protocol import Task, Values


def seasonal_naive(task: Task, values: Values) -> Values:
    """Repeats the last season of the last axis, or the last value where there is less than one."""
    period = task.season if task.season <= values.shape[-1] else 1
    return values[..., np.arange(task.horizon) % period - period]
