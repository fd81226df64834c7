"""Model families, found by listing folders."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness import paths
from harness.catalog.contents import sort_contents
from harness.choices import plain_name
from harness.errors import HarnessError
from harness.folders import files_outside_results
from harness.hashing import files_digest
from netts_protocol.manifest import FILE_NAME, Manifest, ManifestError, read_manifest

NAMESPACE = "netts/"


def check_name(name: str) -> None:
    if not re.fullmatch(r"(?=.{,40}$)[a-z0-9]+([_-][a-z0-9]+)*", name):
        raise HarnessError(
            f"The folder's name {name!r} becomes the image's tag. Use at most 40 lower-case "
            "letters and digits, joined by '-' or '_'."
        )


@dataclass(frozen=True)
class Family:
    folder: Path
    manifest: Manifest
    image: str

    @classmethod
    def read(cls, folder: Path, namespace: str = NAMESPACE) -> "Family":
        folder = folder.resolve()
        check_name(folder.name)
        try:
            return cls(folder, read_manifest(folder), namespace + folder.name)
        except ManifestError as error:
            raise HarnessError(str(error)) from None

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def needs_packages(self) -> bool:
        """Whether it needs more than the SDK does."""
        return (self.folder / "requirements.lock").is_file()

    @property
    def lock(self) -> Path:
        if self.needs_packages:
            return self.folder / "requirements.lock"
        return paths.RECIPES / "sdk.lock"

    @property
    def layer_lock(self) -> Path:
        lock = paths.RECIPES / f"{self.manifest.layer}.lock"
        if not lock.is_file():
            raise HarnessError(f'{self.folder / FILE_NAME}: there is no such layer. Use "cuda".')
        return lock

    @property
    def has_dockerfile(self) -> bool:
        return (self.folder / "Dockerfile").is_file()

    @property
    def sdk(self) -> Path:
        """The SDK that its image runs: an author's Dockerfile takes the copy in the folder."""
        copy = self.folder / paths.SDK.name
        return copy if self.has_dockerfile and copy.is_dir() else paths.SDK

    @property
    def image_sources(self) -> dict[str, Path]:
        """The code, weights and listed data, by their places in an image."""
        files = _source_files(self.folder)
        kept = sort_contents(self.folder, files, self.manifest.data).kept
        return _placed({name: files[name] for name in kept}, self.sdk)

    @cached_property
    def image_digest(self) -> str:
        """A digest of all that its image is built from."""
        return files_digest(self.image_sources | {"lock": self.lock})

    @cached_property
    def digest(self) -> str:
        """A digest of all that can shape a forecast. A process can read unlisted data too."""
        return files_digest(_placed(_source_files(self.folder), paths.SDK) | {"lock": self.lock})


def _source_files(folder: Path) -> dict[str, Path]:
    """A folder's files, without its own tests, any results, and links that lead nowhere."""
    files = files_outside_results(folder, skip=("__pycache__",))
    return {
        name: path
        for name, path in files.items()
        if path.is_file() and not name.startswith("tests/")
    }


def _placed(model_files: dict[str, Path], sdk: Path) -> dict[str, Path]:
    """A model's files and an SDK's, by their places in an image."""
    parts = {"model": model_files, "sdk/netts_protocol": _source_files(sdk)}
    return {
        f"{place}/{name}": path for place, files in parts.items() for name, path in files.items()
    }


def list_families() -> dict[str, Family]:
    """The shipped families, and those in the folders that $NETTS_MODEL_PATH lists."""
    extra = os.environ.get("NETTS_MODEL_PATH", "").split(os.pathsep)
    roots = [paths.MODELS, *(Path(root) for root in extra if root)]
    found = (path.parent for root in roots for path in sorted(root.glob(f"*/{FILE_NAME}")))
    families = list(map(Family.read, found))
    owners: dict[tuple[str, str], Path] = {}
    for family in families:
        names = [("family", family.name), *(("model", name) for name in family.manifest.models)]
        for kind, name in names:
            other = owners.setdefault((kind, plain_name(name)), family.folder)
            if other != family.folder:
                raise HarnessError(
                    f"{other} and {family.folder} both have the {kind} name {name}. Rename one, or "
                    "take its folder off $NETTS_MODEL_PATH."
                )
    return {family.name: family for family in families}
