"""What enters an entry's image: code and weights, listed data, and never results."""

import gzip
import io
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import paths
from harness.catalog.data_files import is_data_file
from harness.catalog.families import Family, list_families
from harness.catalog.weights import LocalCheckpoint
from harness.folders import files_outside_results
from harness.progress import Progress
from harness.runtimes.build_context import build_notes, folder_contents
from harness.runtimes.tags import image_of

RESULTS = Path(__file__).parents[1] / "results" / "format-1"
TRAFFIC = "time,bytes\n" + "".join(f"2024-01-01 {hour:02}:00,{hour * 7}\n" for hour in range(24))
MINE = Path("mine")


def write(name, content=TRAFFIC):
    path = MINE / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def list_data(*patterns):
    text = (MINE / "manifest.toml").read_text()
    write("manifest.toml", text.replace("data = []", f"data = {json.dumps(patterns)}"))


def entering():
    family = Family.read(MINE, "")
    if not family.has_dockerfile:
        return {name.removeprefix("model/") for name in family.image_sources}
    names = folder_contents(family).kept
    return {name for name in names if not (MINE / name).is_dir()}


@pytest.fixture(params=["its Dockerfile", "no .dockerignore", "our recipe"])
def at_first(request):
    """What enters of a new entry, for each way of building it."""
    harness.new(MINE)
    if request.param == "no .dockerignore":
        (MINE / ".dockerignore").unlink()
    if request.param == "our recipe":
        (MINE / "Dockerfile").unlink()
    return entering()


@pytest.mark.parametrize("place", ["results", "out", "tries/first", ".hidden", "."])
def test_no_results_enter_wherever_they_lie(at_first, place):
    shutil.copytree(RESULTS, MINE / place, dirs_exist_ok=True)
    write(f"{place}/report.html", "<!doctype html>")
    write("forecasts.parquet", b"PAR1")
    assert entering() == at_first


def test_no_results_or_data_enter_through_a_link(at_first):
    shutil.copytree(RESULTS, "elsewhere")
    Path("traffic.csv").write_text("time,bytes")
    (MINE / "all").symlink_to("../elsewhere")
    (MINE / "part").symlink_to("../elsewhere/runs")
    (MINE / "one.json").symlink_to(next(Path("elsewhere/tasks").resolve().iterdir()))
    (MINE / "weights.bin").symlink_to("../traffic.csv")
    (MINE / "loop").symlink_to(".")
    (MINE / "knot").symlink_to("knot")
    assert entering() - {"knot"} == at_first


def test_weights_and_code_enter_and_data_only_if_listed(at_first):
    wanted = {"net.safetensors", "weights/store.json", "runs/best.pt", "csv.py", "model.pth.tar"}
    for name in wanted:
        write(name, b"\0\1")
    for name in ("traffic.csv", "tables/days.csv", "tables/old/days.csv", "export.txt"):
        write(name)
    assert entering() == at_first | wanted
    list_data("tables/*.csv", "./export.txt")
    assert entering() == at_first | wanted | {"tables/days.csv", "export.txt"}


@pytest.mark.parametrize("pattern", ["absent.csv", "out", "../traffic.csv", "/traffic.csv", "."])
def test_listing_what_cannot_enter_is_an_error(pattern):
    harness.new(MINE)
    shutil.copytree(RESULTS, MINE / "out")
    list_data(pattern)
    with pytest.raises(harness.HarnessError, match=r"manifest\.toml: data "):
        entering()


@pytest.mark.parametrize(
    ("name", "content", "is_data"),
    [
        ("TRAFFIC.CSV", "", True),
        ("traffic.csv.gz", gzip.compress(b""), True),
        ("traffic.csv~", "", True),
        ("traffic", TRAFFIC, True),
        ("traffic.txt", TRAFFIC.replace(",", ";").encode("utf-16"), True),
        ("exchange_rate.txt", "0.78,1.61,0.86\n" * 30, True),
        ("scores.json", json.dumps([{"series": "a", "mase": 1}] * 20), True),
        ("part-0000", b"PAR1\0", True),
        ("config.json", json.dumps({"sizes": list(range(99))}, indent=1), False),
        ("coefficients.json", json.dumps(list(range(99)), indent=1), False),
        ("requirements.txt", "numpy==2.1\n" * 30, False),
        ("trees.txt", "Tree=0\nnum_leaves=3\nthreshold=0.5 1.5\nleaf_value=1 2 3\n" * 30, False),
        ("weights.npy", np.arange(99.0).tobytes(), False),
        ("model.logistic.pkl", b"\x80\0", False),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_data_file_is_told_from_code_and_weights(name, content, is_data):
    assert is_data_file(write(name, content)) == is_data


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_an_archive_is_judged_by_what_it_holds(form):
    write("net.safetensors", b"\0")
    assert not is_data_file(Path(shutil.make_archive("weights", form, MINE)))
    assert is_data_file(Path(shutil.make_archive("backup", form, RESULTS)))


def test_what_stays_out_does_not_outdate_the_image(at_first):
    before = Family.read(MINE, "")
    tag, digest = image_of(before), before.digest
    shutil.copytree(RESULTS, MINE / "out")
    write("traffic.csv")
    after = Family.read(MINE, "")
    assert image_of(after) == tag
    # As a process, the model could read the file.
    assert after.digest != digest


def test_another_release_does_not_outdate_an_image_with_its_own_sdk(monkeypatch):
    harness.new(MINE)
    tag = image_of(Family.read(MINE, ""))
    monkeypatch.setattr(paths, "SDK", shutil.copytree(paths.SDK, Path("next/netts_protocol")))
    (paths.SDK / "serve.py").write_text("# rewritten")
    family = Family.read(MINE, "")
    assert image_of(family) == tag
    assert "not this release's SDK" in "".join(build_notes(family, folder_contents(family)))


def test_nothing_of_a_built_in_family_is_left_out():
    for family in list_families().values():
        assert not list(build_notes(family, folder_contents(family)))


def test_a_local_checkpoint_is_mounted_without_results():
    write("config.json", "{}")
    shutil.copytree(RESULTS, MINE / "out")
    mounted = LocalCheckpoint(MINE).folder(Progress(False))
    assert [path.name for path in mounted.iterdir()] == ["config.json"]


def test_a_folder_inside_a_results_folder_keeps_its_files():
    shutil.copytree(RESULTS, MINE)
    write("data/links/traffic.csv")
    assert list(files_outside_results(MINE / "data/links")) == ["traffic.csv"]


@pytest.mark.engine
def test_a_built_image_holds_no_results_and_only_listed_data(command, engine):
    harness.new(MINE)
    shutil.copytree(RESULTS, MINE / "first-try")
    for name in ("traffic.csv", "export.txt", "holidays.csv"):
        write(name)
    write("weights/net.npz", b"\0")
    list_data("holidays.csv")
    built = command("build", "./mine", "--format", "json")
    assert "as results: first-try." in built.stderr
    assert "as data: export.txt, traffic.csv. If the model needs any, list them" in built.stderr
    assert "taken for weights or settings: weights/net.npz." in built.stderr
    image = json.loads(built.stdout)[0]["id"]
    container = engine.create_container(image)
    try:
        chunks, _ = engine.get_archive(container, "/opt/entry")
        with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
            inside = {name.removeprefix("entry/") for name in archive.getnames()}
        assert harness.run(images="mine", floors=False).ok
    finally:
        engine.remove_container(container)
        engine.remove_image(image, force=True)
    assert {"adapter.py", "weights/net.npz", "holidays.csv"} <= inside
    assert not {"first-try", "traffic.csv", "export.txt", "test_adapter.py"} & inside
