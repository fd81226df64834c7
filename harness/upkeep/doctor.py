"""What this machine can do, and how to fix what it cannot."""

import importlib.util
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import paths
from harness.catalog.families import Family, list_families
from harness.checking.findings import Finding
from harness.errors import CellFailure, HarnessError
from harness.host import host_cores, host_memory, visible_gpus
from harness.progress import Progress
from harness.runtimes.choice import Runtimes
from harness.upkeep.clean import size_of

# The oldest Linux driver that runs each major version of CUDA.
_DRIVERS = {11: 450, 12: 525, 13: 580}
_BUILD_BYTES = 30e9


def examine() -> Iterator[Finding]:
    families = list(list_families().values())
    yield Finding("machine", "pass", f"{host_cores()} cores, {host_memory() / 2**30:.0f} GiB.")
    yield from _gpus(families)
    yield from _engine(families)
    program = shutil.which("apptainer")
    yield Finding("apptainer", "pass" if program else "skip", program or "Not on the PATH.")
    if importlib.util.find_spec("dask_jobqueue"):
        systems = [
            name for name, tool in (("slurm", "sbatch"), ("pbs", "qsub")) if shutil.which(tool)
        ]
        yield Finding("clusters", "pass", f"--cluster takes {', '.join(['local', *systems])}.")
    else:
        yield Finding("clusters", "skip", "For --cluster, install netts-harness[cluster].")
    yield from _cache()


def _gpus(families: list[Family]) -> Iterator[Finding]:
    if not (gpus := visible_gpus()):
        fix = "If there is one, check `nvidia-smi` and CUDA_VISIBLE_DEVICES."
        yield Finding("gpu", "skip", f"None is visible, so models run on the CPU. {fix}")
        return
    query = ["nvidia-smi", "--query-gpu=driver_version,name", "--format=csv,noheader"]
    driver, _, name = subprocess.check_output(query, text=True).splitlines()[0].partition(", ")
    yield Finding("gpu", "pass", f"{len(gpus)} visible: {name}, driver {driver}.")
    for family in families:
        pin = re.search(r"^nvidia-cuda-runtime\S*==((\d+)\.\d+)", family.lock.read_text(), re.M)
        if pin and (oldest := _DRIVERS.get(int(pin[2]))):
            check, needs = f"driver for {family.name}", f"CUDA {pin[1]} needs {oldest} or newer."
            if int(driver.partition(".")[0]) >= oldest:
                yield Finding(check, "pass", needs)
            else:
                yield Finding(check, "fail", f"{needs} Upgrade it, or use --device cpu.")


def _engine(families: list[Family]) -> Iterator[Finding]:
    try:
        engine = Runtimes("docker", Progress(False)).docker
    except HarnessError as error:
        yield Finding("docker", "warn", str(error))
        return
    info = engine.api.info()
    yield Finding("docker", "pass", f"Engine {info['ServerVersion']}, storage {info['Driver']}.")
    if not (info.get("MemoryLimit") and info.get("PidsLimit")):
        yield Finding(
            "limits", "warn", "The engine cannot cap memory or processes: enable cgroups."
        )
    built = [family for family in families if engine.has_current_image(family)]
    lacking = " ".join(family.name for family in families if family not in built)
    advice = f" For the others: harness build {lacking}" if lacking else ""
    yield Finding("images", "pass", f"{len(built)} of {len(families)} are built.{advice}")
    if visible_gpus() and built:
        try:
            works = engine.has_gpu(built[0])
        except CellFailure:
            works = False
        fix = "" if works else "Install the NVIDIA Container Toolkit and restart the engine."
        yield Finding("gpu in containers", "pass" if works else "fail", fix)
    if Path(info["DockerRootDir"]).is_dir():
        yield _space("disk for images", Path(info["DockerRootDir"]), "Try `harness clean`.")


def _cache() -> Iterator[Finding]:
    fix = "Try `harness clean`, or set NETTS_CACHE to a larger disk."
    try:
        root = paths.cache()
        (root / ".probe").touch()
        (root / ".probe").unlink()
    except HarnessError as error:
        yield Finding("cache", "fail", str(error))
        return
    except OSError as error:
        yield Finding("cache", "fail", f"{error}. Set NETTS_CACHE to a folder that you can write.")
        return
    sizes = {part.name: size_of(part) for part in sorted(root.iterdir()) if part.is_dir()}
    held = ", ".join(f"{name} {size / 1e9:.1f} GB" for name, size in sizes.items() if size > 5e7)
    yield Finding("cache", "pass", f"{root}: {held or 'nearly empty'}.")
    yield _space("disk for the cache", root, fix)


def _space(check: str, folder: Path, fix: str) -> Finding:
    free = shutil.disk_usage(folder).free
    detail = f"{free / 1e9:.0f} GB free."
    if free >= _BUILD_BYTES:
        return Finding(check, "pass", detail)
    return Finding(
        check, "warn", f"{detail} A torch image needs {_BUILD_BYTES / 1e9:.0f} to build. {fix}"
    )
