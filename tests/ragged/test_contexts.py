"""How much history each model gets, and what the run says of it."""

import json

import numpy as np
import pytest

import harness
from harness.execution import cell
from own_data.samples import task, wide
from ragged.frames import QUICK, ragged_frame
from support import first_cell


class Lengths:
    """Forecasts the length of its context, and checks that it was told of it."""

    def __init__(self, setup):
        self.task = setup.task

    def predict(self, batch):
        assert self.task.context in (None, batch.values.shape[1])
        return np.full((len(batch.values), batch.horizon), batch.values.shape[1])


class TrainedLengths(Lengths):
    def fit(self, histories):
        context = self.task.context or self.task.usual_lookback
        assert min(h.train_end for h in histories) - context - self.task.horizon >= 50


def lengths_seen(model, data, **options):
    run = harness.run(forecasters={model.__name__: model}, data=data, **QUICK | options)
    seen = harness.forecasts(models=run.cells["model"][0])["forecast"]
    recorded = json.loads((first_cell(run) / "cell.json").read_text())["context_steps"]
    assert recorded == [seen.min(), seen.max()]
    return recorded


@pytest.mark.parametrize(
    ("options", "untrained", "trained"),
    [
        ({}, [168, 168], [42, 42]),
        ({"expanding": True}, [184, 275], [42, 42]),
    ],
)
def test_a_model_that_trains_shortens_only_its_own_context(options, untrained, trained):
    year = wide(366, step="D", names=["peak"])
    options |= {"horizon": 91, "windows": 2}
    assert lengths_seen(Lengths, year, **options) == untrained
    assert lengths_seen(TrainedLengths, year, **options) == trained
    assert harness.scores()["config"].nunique() == 1


def test_an_entry_that_says_only_in_its_hello_that_it_trains_is_started_again(monkeypatch):
    monkeypatch.setattr(cell, "_declares_fit", lambda entry: False)

    class ToldInTime(Lengths):
        def fit(self, histories):
            assert self.task.context == 42

    year = wide(366, step="D", names=["peak"])
    assert lengths_seen(ToldInTime, year, horizon=91, windows=2) == [42, 42]


def test_a_short_series_gets_all_that_it_has_and_no_padding():
    frame = ragged_frame(0, shortest=100, longest=260, step="D")
    shortest = frame.groupby("id").size().min()
    assert lengths_seen(Lengths, frame, strategy="fixed") == [shortest - 7, 168]


def test_a_model_that_takes_less_than_was_announced_is_named(capsys):
    harness.run("mean", data=wide(), expanding=True, **QUICK)
    assert "steps of context" not in capsys.readouterr().err
    harness.run("mean", data=wide(), expanding=True, params={"lookback": 50}, **QUICK)
    assert "from 50 steps of context" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("steps", "step", "context", "training_context", "training_windows"),
    [
        (336, "h", 168, 72, 101),
        (2000, "h", 168, 168, 1000),
        (156, "W", 125, 52, 11),
        (260, "W", 208, 52, 52),
        (60, "MS", 48, 12, 12),
        (10 * 1440, "min", 2881, 2881, 4319),
        (30 * 1440, "min", 2881, 2881, 21599),
    ],
)
def test_the_default_contexts(steps, step, context, training_context, training_windows):
    windows = task(wide(steps, step=step, names=["a"])).definition.windows
    assert (windows.context_for(False), windows.context_for(True)) == (context, training_context)
    assert windows.train_end - training_context - windows.horizon + 1 == training_windows
