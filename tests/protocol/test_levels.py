import numpy as np
import pytest

from netts_protocol import Batch, Forecast
from netts_protocol.toolkit.levels import high_level, predict_without_levels

WAVE = 50 * np.sin(np.arange(30) * np.pi / 12)


def batch_of(values, **covariates):
    keys, times = np.arange(len(values)), np.zeros((len(values), 30), "datetime64[us]")
    return Batch(keys, keys, values, times[:, :24], times[:, 24:], **covariates)


def repeat_in_float32(batch):
    point = batch.values[..., :6].astype(np.float32)
    return Forecast(point, np.stack([point - 1, point + 1], axis=-2), ["ok"] * len(point))


@pytest.mark.parametrize("shape", [(4, 24), (2, 2, 24)])
def test_a_swing_survives_float32_on_any_level(shape):
    values = (np.array([[1e12], [-1e9], [1e6], [0]]) + WAVE[:24]).reshape(shape)
    forecast = predict_without_levels(repeat_in_float32, batch_of(values))
    np.testing.assert_allclose(forecast.point, values[..., :6], rtol=0, atol=1e-3)
    np.testing.assert_allclose(
        forecast.quantiles[..., 1, :], values[..., :6] + 1, rtol=0, atol=1e-3
    )
    assert forecast.status == ["ok"] * len(values)


def test_only_a_level_that_hides_the_swing_is_taken_off():
    rows = [[1e12, 2e12], [0, 0], [np.nan, np.nan], [999, 1000], [np.nan, 7], [1e12, 1e12 + 100]]
    assert high_level(np.array(rows)).ravel().tolist() == [0, 0, 0, 0, 7, 1e12 + 50]


def test_each_covariate_loses_the_level_of_its_own_context():
    covariates = np.array([[1e12 + WAVE, WAVE + 100]])
    covariates[0, 0, -1] = 0
    seen = []

    def spy(batch):
        seen.extend([batch.past_covariates, batch.future_covariates])
        return Forecast(batch.values[:, :6])

    given = {"past_covariates": covariates[..., :24], "future_covariates": covariates}
    predict_without_levels(spy, batch_of(WAVE[None, :24], **given))
    for lowered in seen:
        np.testing.assert_allclose(lowered[0, :, :24], [WAVE[:24], WAVE[:24] + 100], atol=1e-3)
    assert seen[1][0, 0, -1] == -1e12
