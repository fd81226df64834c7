"""A user with no home folder, as in a container that runs under an arbitrary id."""

import os
import pwd
import tempfile
from pathlib import Path

import pytest

import harness
from harness import paths
from harness.cli.main import main
from harness.runtimes.packages import run_uv


@pytest.fixture
def unknown_user(monkeypatch, tmp_path):
    def no_entry(user):
        raise KeyError(user)

    for name in ("HOME", "NETTS_CACHE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "UV_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", no_entry)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"netts-{os.getuid()}"


@pytest.fixture(params=["none", "unwritable"])
def spare_caches(request, unknown_user, monkeypatch, tmp_path):
    if request.param == "unwritable":
        (tmp_path / "file").touch()
        monkeypatch.setenv("HOME", str(tmp_path / "file/home"))
    return unknown_user


def test_a_run_needs_no_home(spare_caches):
    assert harness.run("naive", floors=False).ok
    assert paths.cache() == spare_caches / "netts"
    assert not Path("~").exists()


def test_uv_needs_no_home(spare_caches):
    Path("empty.in").touch()
    run_uv("pip", "compile", "--offline", "--python-version=3.11", "empty.in")
    assert any(paths.cache("uv").iterdir())


def test_a_cache_that_others_can_write_is_refused(unknown_user):
    unknown_user.mkdir()
    unknown_user.chmod(0o777)
    with pytest.raises(harness.HarnessError, match=r"not private.*Set NETTS_CACHE"):
        paths.cache()


@pytest.mark.parametrize(
    "arguments",
    [
        "run --model naive --data ~/traffic.csv",
        "run --model naive --data ~nobody-here/traffic.csv",
        "run --model naive --suite ~/links.toml",
        "run --model naive --suite netts --data ~/cesnet",
        "run --model chronos --param checkpoint=~/weights",
        "data export --out ~/export",
        "data fetch netts --data ~/cesnet",
    ],
)
def test_a_path_in_a_home_that_is_not_there_is_named(unknown_user, arguments, capsys):
    assert main(arguments.split()) == 2
    assert "there is no home folder ~" in capsys.readouterr().err


def test_a_file_may_begin_with_a_tilde():
    Path("~traffic.csv").touch()
    assert paths.expanded("~traffic.csv") == Path("~traffic.csv")
