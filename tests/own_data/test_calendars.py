"""Steps that follow a calendar."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from harness.data.tables.steps import MONTH, Step


@pytest.mark.parametrize(
    ("step", "frequency"),
    [
        (Step.parse("7min"), "7min"),
        (Step.parse("workday"), "B"),
        (Step(MONTH // 2, (1, 15)), "SMS"),
        (Step(MONTH // 2, (15, 31)), "SME"),
        (Step.parse("half-month"), "SMS-16"),
        (Step.parse("1mo"), "MS"),
        (Step.parse("1mo"), "ME"),
        (Step.parse("quarter"), "QS-FEB"),
        (Step.parse("quarter"), "QE"),
        (Step.parse("1y"), "YE"),
    ],
)
def test_the_times_that_follow_are_those_of_pandas(step, frequency):
    times = pd.date_range("1965-01-01 09:30", periods=60, freq=frequency).to_numpy()
    for known in range(1, 30):
        assert_array_equal(step.following(times[known - 1], 60 - known), times[known:])
    assert step.following(times[0], 0).dtype == np.dtype("M8[us]")
