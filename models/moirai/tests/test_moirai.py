import json

import numpy as np
import pytest
import tiny_checkpoint
from moirai_adapter import Moirai
from safetensors.torch import load_file, save_file

from netts_protocol import Batch, ParameterError, Setup, Task, Unsupported
from netts_protocol.messages import DECILES
from netts_protocol.padding import join_similar


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return tiny_checkpoint.save(tmp_path_factory.mktemp("tiny"))


def start(folder, horizon=24, levels=DECILES):
    task = Task(None, horizon, quantile_levels=levels)
    return Moirai(Setup(task, None, {"lookback": 0}, str(folder), threads=2))


def batch_of(values):
    keys, times = np.arange(len(values)), np.zeros(values.shape, "M8[us]")
    return Batch(keys, keys, values, times, times[:, :0])


def predict(model, values):
    return model.predict(batch_of(values))


def traffic(count, length):
    noise = np.random.default_rng(0).lognormal(0, 0.3, (count, length))
    return 1e6 * (2 + np.sin(np.arange(length) * np.pi / 12)) * noise


def assert_same(ours, theirs, contexts):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5 * np.nanstd(contexts))


@pytest.mark.parametrize(("context", "horizon"), [(168, 24), (1008, 144), (8, 200), (1, 1)])
def test_any_shape_is_forecast(tiny, context, horizon):
    forecast = predict(start(tiny, horizon), traffic(4, context))
    assert forecast.quantiles.shape == (4, 9, horizon) and np.isfinite(forecast.quantiles).all()
    np.testing.assert_array_equal(forecast.point, forecast.quantiles[:, 4])


@pytest.mark.parametrize("horizon", [24, 144])
def test_contexts_of_similar_lengths_are_forecast_together_as_alone(tiny, horizon):
    model, batches = start(tiny, horizon), [batch_of(traffic(1, length)) for length in (33, 41, 47)]
    (joined,) = join_similar(batches, model.length_block)
    alone = np.vstack([model.predict(batch).quantiles for batch in batches])
    assert_same(model.predict(joined).quantiles, alone, joined.values)


def test_a_context_is_cropped_to_what_the_checkpoint_holds(tmp_path):
    model, values = start(tiny_checkpoint.save(tmp_path, max_seq_len=8)), traffic(1, 500)
    assert model.lookback == 6 * 16
    assert_same(predict(model, values).point, predict(model, values[:, -6 * 16 :]).point, values)
    with pytest.raises(Unsupported, match="112 steps at most"):
        start(tmp_path, 113)


def test_quantiles_match_their_labels(tmp_path):
    levels, values = (0.05, 0.1, 0.5, 0.9), traffic(1, 64)
    folder = tiny_checkpoint.save(tmp_path, quantile_levels=levels)
    # After the first round the library pools its paths, so the quantiles rise.
    every = predict(start(folder, 80, levels), values).quantiles
    assert (np.diff(every[..., 64:], axis=1) > 0).all()
    some = predict(start(folder, 80, (0.1, 0.9)), values)
    assert_same(some.quantiles, every[:, [1, 3]], values)
    assert_same(some.point, every[:, 2], values)
    with pytest.raises(Unsupported, match=r"and not \[0.2,"):
        start(folder)


@pytest.mark.parametrize("horizon", [24, 144])
def test_missing_values_are_accepted(tiny, horizon):
    values = traffic(3, 168)
    values[0, :40] = values[1, -5:] = values[2] = np.nan
    assert np.isfinite(predict(start(tiny, horizon), values).quantiles).all()


def test_a_config_may_leave_a_setting_to_the_librarys_default(tmp_path):
    folder, values = tiny_checkpoint.save(tmp_path), traffic(1, 64)
    expected, config = (
        predict(start(folder), values),
        json.loads((folder / "config.json").read_text()),
    )
    del config["quantile_levels"], config["scaling"]
    (folder / "config.json").write_text(json.dumps(config))
    assert_same(predict(start(folder), values).quantiles, expected.quantiles, values)


def test_a_window_is_forecast_alike_alone_and_among_hundreds(tiny):
    model, values = start(tiny), traffic(400, 168)
    together = predict(model, values).quantiles
    for row in (0, 200, 399):
        assert_same(together[row], predict(model, values[[row]]).quantiles[0], values)


@pytest.mark.parametrize("horizon", [24, 200])
def test_extreme_series_keep_their_level_and_swing(tiny, horizon):
    wave = np.sin(np.arange(168) * np.pi / 12)
    flat = [np.zeros(168), np.full(168, 1e12)]
    series = np.array([*flat, 1e12 + 50 * wave, 1e12 + 1e11 * wave, 1e9 * (np.arange(168) == 90)])
    point = predict(start(tiny, horizon), series).point
    distance = np.abs(point - series.mean(axis=1, keepdims=True)).max(axis=1)
    assert (distance < [0.02, 0.02, 200, 4e11, 4e8]).all(), distance
    assert np.ptp(point[2]) > 10


@pytest.mark.parametrize("config", [json.dumps({"architectures": ["Chronos2Model"]}), "[]", ""])
def test_a_checkpoint_of_another_kind_is_refused(tmp_path, config):
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(ParameterError, match=r"as Moirai 2\.0.*Set checkpoint to"):
        start(tmp_path)


def test_missing_weights_are_refused(tmp_path):
    path = tiny_checkpoint.save(tmp_path) / "model.safetensors"
    tensors = load_file(path)
    del tensors["encoder.norm.weight"]
    save_file(tensors, path)
    with pytest.raises(ParameterError, match=r"encoder\.norm\.weight"):
        start(tmp_path)
