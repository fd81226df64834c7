import pytest

import harness

pytestmark = pytest.mark.usefixtures("test_families")


def faults(model="unruly", **params):
    findings = harness.check(models=model, params=params)
    return dict(findings.query("result in ('fail', 'warn')")[["check", "detail"]].to_numpy())


def test_a_sound_random_entry_passes():
    assert faults(fault="seeded") == {}


def test_a_model_that_learns_from_all_series_passes():
    assert faults("global") == {}


def test_float32_keeps_a_swing_on_1e6_and_loses_it_on_1e12():
    assert list(faults("global", single=True)) == ["a swing of 100 on 1e12"]


@pytest.mark.parametrize(
    ("fault", "check", "advice"),
    [
        ("parameter", "start, handshake", "--param"),
        ("float32", "schema", "docs/protocol.md"),
        ("unseeded", "the same seed twice", "hello's seed"),
        ("company", "one series alone and in company", "no statistics across windows"),
        ("per-row", "one series alone and in company", "random draws per window"),
        ("crossing", "quantile order", "from low to high"),
        ("crossing", "quantile labels", "lie under its"),
    ],
)
def test_a_fault_is_found_with_what_to_change(fault, check, advice):
    assert advice in faults(fault=fault)[check]


def test_forecasts_out_of_scale_are_noticed():
    assert "Check how it scales" in faults(scale=1.01)["a swing of 100 on 1e6"]


def test_the_command_exits_1_on_a_failure(command):
    result = command("check", "--model", "unruly", "--param", "fault=nan")
    assert result.returncode == 1 and "holds NaN" in result.stdout
