import contextlib

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import CellFailure
from harness.execution.replies import Question, add_checked_answers, checked_hello
from harness.results.forecasts import Answers
from netts_protocol import Setup, Task
from netts_protocol.forecasts import SCHEMA

QUESTION = Question(10, ["a", "b", "c"], np.array([0, 2]), 7, 2, (0.5,))
ROW = {"channel": 0, "quantile_levels": [0.5], "quantiles": [[5.0, 6.0]], "status": "ok"}
ROWS = [ROW | {"window": 11, "point": [3.0, 4.0]}, ROW | {"window": 10, "point": [1.0, 2.0]}]
HELLO = {"protocol": 1, "versions": {}, "capabilities": {}, "params": {}, "parameter_count": 0}
HELLO |= {"device": "cpu", "dtype": "float64"}


def payload(rows, schema=SCHEMA):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, schema) as writer:
        writer.write_table(pa.Table.from_pylist(rows, schema), max_chunksize=1)
    return bytes(sink.getvalue())


def checked_answers(data, question):
    answers = Answers.unasked(len(question.names), len(question.levels), question.horizon)
    add_checked_answers(answers, data, question)
    return answers


def test_answers_land_on_their_series():
    answers = checked_answers(payload(ROWS), QUESTION)
    np.testing.assert_array_equal(answers.point, [[1, 2], [np.nan, np.nan], [3, 4]])
    assert list(answers.status) == [0, -1, 0]


def test_a_failed_window_needs_no_numbers():
    rows = [ROWS[0], {"window": 10, "channel": 0, "status": "failed"}]
    assert list(checked_answers(payload(rows), QUESTION).status) == [2, -1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"point": [1.0, None]}, "series c, origin 7: its 'point' holds NaN"),
        ({"point": None}, "0 steps, not 2"),
        ({"quantiles": [[1.0, np.inf]]}, "its 'quantiles' holds NaN or infinity"),
        ({"quantiles": [[1.0]]}, "series c.*1 steps, not 2"),
        ({"quantile_levels": [0.9]}, "levels are not the task's"),
        ({"window": None}, "is null"),
        ({"channel": 1}, "unknown window"),
        ({"status": "fine"}, "Use one of: ok, fallback, failed"),
    ],
)
def test_a_wrong_row_is_refused(change, message):
    with pytest.raises(CellFailure, match=message):
        checked_answers(payload([ROWS[0] | change, ROWS[1]]), QUESTION)


def test_an_empty_answer_is_refused():
    with pytest.raises(CellFailure, match="missing"):
        checked_answers(payload([]), QUESTION)


def test_other_columns_are_refused():
    with pytest.raises(CellFailure, match="columns"):
        checked_answers(payload(ROWS, SCHEMA.append(pa.field("more", pa.null()))), QUESTION)


@settings(max_examples=1500)
@given(st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), max_size=6), st.integers(0))
def test_a_mangled_answer_raises_nothing_but_a_cell_failure(edits, cut):
    data = bytearray(payload(ROWS))
    for position, byte in edits:
        data[position % len(data)] = byte
    with contextlib.suppress(CellFailure):
        answers = checked_answers(bytes(data[: len(data) - cut % 9]), QUESTION)
        assert np.isfinite(answers.point[answers.status == 0]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"protocol": 2}, "speaks protocol 2"),
        ({"params": None}, "no valid 'params'"),
        ({"params": {"x": [[[[[[[[[[1]]]]]]]]]]}}, "no valid 'params'"),
        ({"params": {"x": float("inf")}}, "no valid 'params'"),
        ({"parameter_count": 10**30}, "no valid 'parameter_count'"),
        ({"capabilities": {"fit": "no"}}, "no valid 'capabilities'"),
        ({"params": {"width": 1}}, "no parameter 'depth'. Choose from: width"),
    ],
)
def test_a_wrong_hello_is_refused(change, message):
    with pytest.raises(CellFailure, match=message):
        checked_hello(HELLO | change, Setup(Task(1, 1), params={"depth": 2}))
