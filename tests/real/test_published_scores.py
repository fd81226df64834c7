"""Whole runs on real series give NetTS's published scores."""

import numpy as np
import pandas as pd
import pytest

import harness

pytestmark = pytest.mark.real
FEW = "ips/1367,ips/101,ips/3846"


def published(real_data, model, config):
    (folder,) = real_data.glob(f"netts-published/*_{model.replace('-', '_')}_{config}")
    table = pd.concat(map(pd.read_csv, folder.glob("run_1/*_metrics.csv")))
    table.index = table["agg_level"] + "/" + table["id"].astype(str)
    return table[~table.index.duplicated()]


def scores(real_data, config, **options):
    options |= {"suite": "netts", "data": real_data / "cesnet", "configs": config, "floors": False}
    run = harness.run(**options)
    assert run.ok
    return run.scores().drop_duplicates("series").set_index("series")


@pytest.mark.parametrize("config", ["h_168_24", "m_288_144", "m_1008_144"])
def test_seasonal_naive(real_data, config):
    ours = scores(real_data, config, models="seasonal-naive", partial=True)
    theirs = published(real_data, "seasonal-naive", config).loc[ours.index]
    metrics = ["mase", "rmsse", "mae", "rmse", "smape"]
    np.testing.assert_allclose(ours[metrics], theirs[metrics], rtol=1e-9)
    varies = ours["r2"].notna()
    np.testing.assert_allclose(ours["r2"][varies], theirs["r2"][varies], rtol=1e-9)
    assert len(ours) >= 35 and ours["partial"].all()


def test_seasonal_naive_where_the_published_scores_are_of_another_horizon(real_data):
    ours = scores(real_data, "h_744_168", models="seasonal-naive", partial=True)
    assert ours.loc["ips/3846", "mase"] == pytest.approx(0.229676, abs=1e-6)


@pytest.mark.parametrize("config", ["h_168_24", "h_744_168", "m_288_144", "m_1008_144"])
def test_the_default_sarima_is_at_most_3_percent_worse(real_data, config):
    ours = scores(real_data, config, models="sarima", partial=True, runtime="process")["mase"]
    theirs = published(real_data, "sarima", config).loc[ours.index, "mase"]
    assert len(ours) >= 35
    assert np.exp(np.log(ours / theirs).mean(skipna=False)) <= 1.03


def test_sarima_through_statsmodels(real_data):
    options = {"params": {"solver": "statsmodels"}, "series": "ips/3846", "runtime": "process"}
    ours = scores(real_data, "h_744_168", models="sarima", **options)["mase"]
    theirs = published(real_data, "sarima", "h_744_168").loc[ours.index, "mase"]
    np.testing.assert_allclose(ours, theirs, rtol=5e-3)


@pytest.mark.engine
@pytest.mark.parametrize(("model", "tolerance"), [("chronos", 1e-4), ("timesfm", 1e-2)])
def test_a_foundation_model_in_its_image_and_as_a_process(real_data, model, tolerance):
    ours = scores(real_data, "h_168_24", images=f"netts/{model}", series=FEW)[["mase", "rmsse"]]
    theirs = published(real_data, model, "h_168_24").loc[ours.index, ours.columns]
    np.testing.assert_allclose(ours, theirs, rtol=tolerance)
    assert np.median(np.abs(ours / theirs - 1)) < 1e-4
    process = scores(
        real_data, "h_168_24", models=model, series=FEW, runtime="process", out="other"
    )
    np.testing.assert_allclose(process[ours.columns], ours, rtol=1e-9)
    if model == "chronos":
        assert set(harness.verify(probe=True, seed=0)["result"]) == {"pass"}
