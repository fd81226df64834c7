"""Brings a series to the scale on which a model is fitted."""

import numpy as np

from netts_protocol import Values


def centre_and_scale(training: Values, axis: int = -1) -> tuple[Values, Values]:
    """The mean and the deviation. A constant's scale is 1: its deviation may round to above 0."""
    varies = np.ptp(training, axis, keepdims=True) > 0
    deviation = training.std(axis, keepdims=True)
    return training.mean(axis, keepdims=True), np.where(varies, deviation, 1.0)
