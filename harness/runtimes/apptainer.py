"""The apptainer runtime: the same images as files, for clusters that have no Docker."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness import paths
from harness.catalog.entries import OutsideImage, Source
from harness.catalog.families import Family
from harness.claims import exclusive, workspace
from harness.errors import CellFailure, HarnessError
from harness.hashing import digest, file_digest
from harness.progress import Progress
from harness.runtimes import owner
from harness.runtimes.process import ProcessRuntime, ProcessSession
from harness.runtimes.runtime import WEIGHTS, Launch, Session
from harness.runtimes.tags import image_of

if TYPE_CHECKING:
    from harness.runtimes.containers import DockerRuntime

# The default compression takes many minutes on a torch image.
_BUILD_OPTIONS = ("--disable-cache", "--mksquashfs-args=-Xcompression-level 1")
_ISOLATION = (
    *("--containall", "--no-eval", "--no-privs", "--net", "--network=none"),
    "--no-mount=bind-paths,hostfs,cwd",
)


def image_file(image: str) -> Path:
    """Where an image lies, by its source tag or its id."""
    return paths.cache("apptainer") / f"{digest(image)}.sif"


def _description_file(name: str) -> Path:
    return paths.cache("apptainer") / f"{digest(name.removesuffix(':latest'))}.json"


def _description(name: str) -> dict[str, Any] | None:
    path = _description_file(name)
    return json.loads(path.read_bytes()) if path.exists() else None


def _describe(image: dict[str, Any], reference: str) -> None:
    """Keep what Docker says of an image, for the machines that cannot ask it."""
    for name in (reference, image["Id"]):
        with workspace(paths.cache("building")) as folder:
            (folder / "image.json").write_text(json.dumps(image))
            (folder / "image.json").replace(_description_file(name))


class ApptainerRuntime(ProcessRuntime):
    name = "apptainer"

    def __init__(self, engine: Callable[[], "DockerRuntime | None"], progress: Progress) -> None:
        super().__init__(progress)
        if not (program := shutil.which("apptainer")):
            raise HarnessError("There is no apptainer on the PATH. Install it, or load its module.")
        self._program, self._engine = program, engine

    def isolation(self) -> list[str]:
        return [*super().isolation(), "network", "files", "read-only", "user"]

    def has_current_image(self, family: Family) -> bool:
        return image_file(image_of(family)).exists()

    def inspect(self, reference: str) -> dict[str, Any] | None:
        engine = self._engine()
        return (engine and engine.inspect(reference)) or _description(reference)

    def pull(self, reference: str) -> str | None:
        if engine := self._engine():
            return engine.pull(reference)
        with workspace(paths.cache("building")) as folder:
            if reason := self._convert(f"docker://{reference}", folder):
                return reason
            command = [self._program, "inspect", "--json", "--labels", str(folder / "image.sif")]
            labels = json.loads(subprocess.check_output(command))["data"]["attributes"]["labels"]
            image = {"Id": f"sif:{file_digest(folder / 'image.sif')}", "Config": {"Labels": labels}}
            (folder / "image.sif").replace(image_file(str(image["Id"])))
        _describe(image | {"RepoTags": []}, reference)
        return None

    def prepare(self, source: Source) -> None:
        image = image_of(source)
        if isinstance(source, OutsideImage) and (engine := self._engine()):
            known = engine.inspect(image)
            if known and (_description(source.reference) or {}).get("Id") != image:
                _describe(known, source.reference)
        if not image_file(image).exists():
            with exclusive(image_file(image)):
                self._import(source)

    def _import(self, source: Source) -> None:
        image = image_of(source)
        if image_file(image).exists():
            return
        if not (engine := self._engine()):
            raise CellFailure(
                "its image has not been prepared for Apptainer, and there is no Docker to build it",
                "Run `harness prepare` where there is Docker, and copy the cache here",
            )
        engine.prepare(source)
        with (
            self._progress.bar(f"Converting {image} for Apptainer (once)"),
            workspace(paths.cache("building")) as folder,
        ):
            engine.save(image, folder / "image.tar")
            if reason := self._convert("docker-archive:image.tar", folder):
                raise CellFailure(
                    f"Apptainer could not convert {image} ({reason})", "Check the disk"
                )
            (folder / "image.sif").replace(image_file(image))

    def _convert(self, origin: str, folder: Path) -> str | None:
        """Make `image.sif` in the folder. Returns the reason if that fails."""
        result = subprocess.run(
            [self._program, "--silent", "build", *_BUILD_OPTIONS, "image.sif", origin],
            cwd=folder,
            env=os.environ | {"APPTAINER_TMPDIR": str(folder)},
            capture_output=True,
            text=True,
        )
        return " ".join(result.stderr.split())[-500:] or "no reason" if result.returncode else None

    @contextmanager
    def start(self, launch: Launch) -> Iterator[Session]:
        image = image_of(launch.source)
        folder = ((_description(image) or {}).get("Config") or {}).get("WorkingDir") or "/"
        with owner.owned_folder() as scratch:
            command = [self._program, "--silent", "run", *_ISOLATION, f"--cwd={folder}"]
            # Its own /tmp is often a mere 64 MB.
            (scratch / "tmp").mkdir()
            (scratch / "tmp").chmod(0o1777)
            command += [f"--home={scratch / 'tmp'}:/tmp"]
            if launch.weights:
                command.append(f"--bind={launch.weights}:{WEIGHTS}:ro")
            if os.getuid() == 0:
                command.append("--security=uid:65534,gid:65534")
            if launch.gpu:
                command.append("--nv")
            inside = launch.environment | {"CUDA_VISIBLE_DEVICES": launch.gpu or ""}
            inside[owner.VARIABLE] = scratch.name  # Apptainer's own processes lose the mark
            variables = {f"APPTAINERENV_{name}": value for name, value in inside.items()}
            session = ProcessSession([*command, str(image_file(image))], variables, launch, scratch)
            session.isolated, session.weights = True, WEIGHTS if launch.weights else None
            try:
                yield session
            finally:
                session.close()
