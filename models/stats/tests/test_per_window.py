import os
import select
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from per_window import FitError, PerWindow, gaussian
from prophet_adapter import Prophet
from sarima import Sarima
from threadpoolctl import threadpool_info, threadpool_limits

from netts_protocol import Task
from netts_protocol.entry import Served
from netts_protocol.messages import Capabilities
from netts_protocol.toolkit.worker_pool import start_workers

both_models = pytest.mark.parametrize(("name", "model"), [("sarima", Sarima), ("prophet", Prophet)])


@both_models
def test_a_forecast_depends_on_its_window_alone(setup_for, batch_of, daily_cycle, name, model):
    values = daily_cycle(6, 168)
    company = model(setup_for(name, threads=2)).predict(batch_of(values))
    alone = model(setup_for(name, seed=1)).predict(batch_of(values[4]))
    assert_array_equal(alone.point[0], company.point[4])
    assert_array_equal(alone.quantiles[0], company.quantiles[4])


@both_models
def test_flat_huge_and_offset_series_are_continued(setup_for, batch_of, name, model):
    wave = np.sin(np.arange(192) * 2 * np.pi / 24)
    truth = np.array([0 * wave, 0 * wave + 7, 1e12 + 1e11 * wave, 1e6 + 50 * wave])
    forecast = model(setup_for(name)).predict(batch_of(truth[:, :168]))
    assert forecast.status == ["ok"] * 4
    assert (
        np.abs(forecast.point - truth[:, 168:]).max(axis=1) <= np.ptp(truth, axis=1) / 100
    ).all()


@both_models
def test_quantiles_cover_what_their_levels_say(setup_for, batch_of, daily_cycle, name, model):
    # A long context, because neither model's quantiles include the error in its parameters.
    truth = daily_cycle(40, 768)
    setup = setup_for(name, Task(744, 24, 24, 3600), threads=2)
    forecast = model(setup).predict(batch_of(truth[:, :744]))
    below = (truth[:, None, 744:] < forecast.quantiles).mean(axis=(0, 2))
    assert_allclose(below, np.arange(1, 10) / 10, atol=0.06)
    assert_array_equal(forecast.quantiles[:, 4], forecast.point)


@both_models
def test_without_a_fixed_context_the_oldest_history_counts(
    setup_for, batch_of, daily_cycle, name, model
):
    setup = setup_for(name, Task(None, 24, 24, 3600))
    adapter = model(setup)
    assert Served(adapter, Capabilities(), setup).hello()["lookback"] is None
    values = np.repeat(daily_cycle(1, 1000), 2, axis=0)
    values[1, :100] += np.resize([50, -50, 0, 20, 7], 100)
    quantiles = adapter.predict(batch_of(values)).quantiles
    widths = quantiles[:, -1] - quantiles[:, 0]
    assert (widths[1] > 2 * widths[0]).all()


@pytest.mark.parametrize(("usual", "lookback"), [(None, 2000), (96, 96)])
def test_statsmodels_reports_how_much_history_it_takes(setup_for, usual, lookback):
    setup = setup_for("sarima", Task(None, 24, usual_lookback=usual), solver="statsmodels")
    assert Served(Sarima(setup), Capabilities(), setup).hello()["lookback"] == lookback


def fail_by_first_value(task, window):
    if window.values[0] == 1:
        raise FitError
    if window.values[0] == 2:
        raise np.linalg.LinAlgError
    deviation = np.nan if window.values[0] == 3 else 1.0
    return gaussian(task, np.zeros(task.horizon), np.full(task.horizon, deviation))


def test_failed_fits_fall_back_to_seasonal_naive(setup_for, batch_of):
    values = np.arange(4)[:, None] + np.arange(6)
    model = PerWindow(setup_for("sarima", Task(6, 3, season=2)), fail_by_first_value)
    forecast = model.predict(batch_of(values, horizon=3))
    assert forecast.status == ["ok", "fallback", "fallback", "fallback"]
    assert_array_equal(forecast.point, [[0, 0, 0], [5, 6, 5], [6, 7, 6], [7, 8, 7]])
    spread = forecast.quantiles[1, 8] - forecast.point[1]
    assert_allclose(spread, 1.2815516 * 2 * np.sqrt([1, 1, 2]))


def test_workers_have_one_blas_thread():
    with threadpool_limits(2), start_workers(1) as pool:
        libraries = pool.submit(threadpool_info).result()
    assert {library["num_threads"] for library in libraries} == {1}


def test_workers_die_with_a_killed_parent():
    program = (
        "import time; from netts_protocol.toolkit.worker_pool import start_workers;"
        "pool = start_workers(3);"
        "pool.submit(time.sleep, 20); print('started', flush=True); time.sleep(20)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"started\n"
        parent.kill()
        # The workers inherit the pipe, so it ends only when the last of them has.
        assert select.select([parent.stdout], [], [], 10)[0]
        assert os.read(parent.stdout.fileno(), 1) == b""
