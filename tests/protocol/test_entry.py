from types import SimpleNamespace

import numpy as np
import pyarrow as pa

from netts_protocol import Batch, Setup, Task
from netts_protocol.contexts import encode_contexts
from netts_protocol.entry import Served
from netts_protocol.messages import Capabilities

GIVEN = {"implementation": "fast", "depth": 3}


def hello_of(**attributes):
    setup = Setup(Task(48, 12), params=GIVEN)
    return Served(SimpleNamespace(**attributes), Capabilities(), setup).hello()


def test_the_hello_repeats_the_given_parameters():
    assert hello_of()["params"] == GIVEN


def test_the_hello_names_what_the_adapter_resolved():
    hello = hello_of(resolved_params={"implementation": "library"})
    assert hello["params"] == {"implementation": "library", "depth": 3}


def windows_of(key, context, horizon=2):
    times = np.arange(context + horizon).astype("M8[h]").astype("M8[us]")[None]
    steps = key + np.arange(context + horizon, dtype=float)[None]
    keys, past = np.array([key]), steps[:, :context]
    return Batch(keys, keys, past, *np.hsplit(times, [context]), -past[:, None], steps[:, None])


def batches_seen(lengths, **attributes):
    seen = []

    def predict(batch):
        seen.append(batch)
        return batch.values[:, -2:]

    entry = Served(
        SimpleNamespace(predict=predict, **attributes), Capabilities(), Setup(Task(None, 2))
    )
    request = encode_contexts([windows_of(key, length) for key, length in enumerate(lengths)])
    reply = pa.ipc.open_stream(entry.forecast(request)).read_all().sort_by("window")
    assert reply["point"].to_pylist() == [[k + n - 2, k + n - 1] for k, n in enumerate(lengths)]
    return seen


def test_each_length_has_its_own_batch():
    assert [batch.context for batch in batches_seen([5, 9, 7, 4])] == [5, 9, 7, 4]


def test_lengths_within_a_block_share_a_batch_that_is_padded_on_the_left():
    joined, *others = batches_seen([5, 9, 7, 4], length_block=4)
    assert [batch.context for batch in others] == [9, 4]
    assert joined.windows.tolist() == [0, 2]
    gap = [np.nan, np.nan]
    np.testing.assert_array_equal(joined.values, [[*gap, *range(5)], [*range(2, 9)]])
    np.testing.assert_array_equal(joined.past_covariates[:, 0], -joined.values)
    np.testing.assert_array_equal(joined.future_covariates[0, 0], [*gap, *range(7)])
    np.testing.assert_array_equal(np.isnat(joined.times), np.isnan(joined.values))


def test_the_latest_steps_keep_the_covariates_in_line():
    batch = windows_of(0, 5)
    latest = batch.latest(3)
    assert latest.values.tolist() == [[2, 3, 4]] == (-latest.past_covariates[0]).tolist()
    assert latest.future_covariates.tolist() == [[[2, 3, 4, 5, 6]]]
    np.testing.assert_array_equal(latest.times, batch.times[:, 2:])
    np.testing.assert_array_equal(batch.latest(9).values, batch.values)
