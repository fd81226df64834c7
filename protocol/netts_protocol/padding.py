"""Joins batches of similar lengths, for an adapter that ignores a gap at a context's start."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from netts_protocol.adapter import Batch


def join_similar(batches: list[Batch], length_block: int) -> list[Batch]:
    """One batch for all the contexts that fill the same number of blocks.

    Each is padded on the left to the longest of its batch, with NaN values and NaT times.
    """
    groups = defaultdict(list)
    for batch in batches:
        arrays = batch.values, batch.past_covariates, batch.future_covariates
        rows_of_a_window = tuple(None if array is None else array.shape[1:-1] for array in arrays)
        blocks = math.ceil(batch.context / length_block)
        groups[blocks, batch.horizon, rows_of_a_window].append(batch)
    return [_joined(group) for group in groups.values()]


def _joined(batches: list[Batch]) -> Batch:
    longest = max(batch.context for batch in batches)
    padded = [vars(_padded(batch, longest - batch.context)).values() for batch in batches]
    fields: list[Any] = [
        None if parts[0] is None else np.concatenate(parts) for parts in zip(*padded, strict=True)
    ]
    return Batch(*fields)


def _padded(batch: Batch, steps: int) -> Batch:
    def pad(array: Any, missing: Any = np.nan) -> Any:
        if array is None:
            return None
        padding = np.full((*array.shape[:-1], steps), missing, array.dtype)
        return np.concatenate([padding, array], axis=-1)

    return replace(
        batch,
        values=pad(batch.values),
        times=pad(batch.times, "NaT"),
        past_covariates=pad(batch.past_covariates),
        future_covariates=pad(batch.future_covariates),
    )
