"""Building a family's image: base, shared layer, the family's own packages, its code.

Packages are installed on the host and copied in. No build step uses the network, so the host's
index, proxy and CA settings apply as they are, and none can end up in an image.
"""

import json
import os
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docker.utils import create_archive

from harness import paths
from harness.catalog.contents import Contents
from harness.catalog.families import NAMESPACE, Family
from harness.claims import exclusive, workspace
from harness.errors import CellFailure, HarnessError
from harness.hashing import digest, file_digest
from harness.progress import Progress
from harness.runtimes.build_context import build_notes, folder_contents
from harness.runtimes.engine import engine_faults, inspect_image, pull_image
from harness.runtimes.packages import install, pins
from harness.runtimes.tags import LAYER_TAG, MANIFEST_LABEL, image_of
from netts_protocol.manifest import FILE_NAME

PUBLIC_BASE = "python:3.11-slim-bookworm"
DEBIAN_BASE = "netts/debian-base"
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "all_proxy")


class Builder:
    def __init__(self, api: Any, progress: Progress) -> None:
        self._api = api
        self._progress = progress

    def build(self, family: Family, base: str | None = None) -> str:
        """Build what is missing of a family's image, tag it, and return its id."""
        with exclusive(paths.cache() / "build"), engine_faults(f"build {family.image}"):
            layers, contents = _package_layers(family), folder_contents(family)
            for note in build_notes(family, contents):
                self._progress.note(note)
            parent = self._layer("base", self._base(base), {})
            for name, requirements in layers:
                if requirements:
                    parent = self._layer(name, parent, requirements)
            with self._progress.bar(f"Building {family.image}"):
                image = self._code(family, contents, parent)
            self._api.tag(image, family.image, "latest")
        return image

    def _code(self, family: Family, contents: Contents, parent: str) -> str:
        labels = {MANIFEST_LABEL: (family.folder / FILE_NAME).read_text("utf-8-sig")}
        if family.has_dockerfile:
            # An author's own steps may use the network. Docker keeps proxy variables out of images.
            proxies = {k: v for k, v in os.environ.items() if k.lower() in _PROXY_VARIABLES}
            arguments = {"PARENT": parent, **proxies}
            with create_archive(str(family.folder), contents.kept) as context:
                return self._run(
                    image_of(family),
                    fileobj=context,
                    custom_context=True,
                    buildargs=arguments,
                    labels=labels,
                )
        files = {f"root/{name}": path for name, path in family.image_sources.items()}
        return self._build("model", parent, files, image_of(family), labels=labels)

    def _base(self, chosen: str | None) -> str:
        """The base that is named, else the one named last time, else a default."""
        remembered = paths.cache() / "base.json"
        if chosen is None and remembered.exists():
            base = json.loads(remembered.read_text())
        else:
            made_here = inspect_image(self._api, DEBIAN_BASE)
            base = chosen or (DEBIAN_BASE if made_here else PUBLIC_BASE)
        if inspect_image(self._api, base) is None:
            ours = base.startswith(NAMESPACE)
            if reason := "it is not on this engine" if ours else pull_image(self._api, base):
                raise HarnessError(
                    f"The base image {base} cannot be had ({reason}). Without a registry, make a "
                    f"base from Debian's packages with mmdebstrap: run "
                    f"`sh {paths.RECIPES / 'debian-base.sh'}`, then "
                    f"`harness build --base {DEBIAN_BASE} baselines`."
                )
        if chosen:
            remembered.write_text(json.dumps(chosen))
        return self._api.inspect_image(base)["Id"]

    def _layer(self, name: str, parent: str, requirements: dict[str, str]) -> str:
        """An image with these packages on top of `parent`, tagged by content and so built once."""
        recipe = "packages" if requirements else "base"
        content = digest(parent, requirements, file_digest(_recipe(recipe)))
        tag = LAYER_TAG + content[:16]
        if image := inspect_image(self._api, tag):
            return image["Id"]
        with (
            self._progress.bar(f"Building the {name} layer (once)"),
            workspace(paths.cache("building")) as folder,
        ):
            files = self._install(requirements, folder) if requirements else {}
            return self._build(recipe, parent, files, tag)

    def _install(self, requirements: dict[str, str], folder: Path) -> dict[str, Path]:
        lock, target = folder / "requirements.txt", folder / "packages"
        lock.write_text("\n".join(requirements.values()))
        install(
            lock,
            *("--target", target, "--python", sys.executable, "--python-version", "3.11"),
            f"--python-platform={self._api.info()['Architecture']}-manylinux_2_36",
        )
        # The scripts in bin/ name the host's interpreter.
        return {
            str(path.relative_to(folder)): path
            for path in target.rglob("*")
            if path.is_file() and not path.is_relative_to(target / "bin")
        }

    def _build(
        self, recipe: str, parent: str, files: dict[str, Path], tag: str, **options: Any
    ) -> str:
        return self._run(
            tag,
            fileobj=_tar_stream(files | {"Dockerfile": _recipe(recipe)}),
            custom_context=True,
            buildargs={"PARENT": parent},
            network_mode="none",
            use_config_proxy=False,
            **options,
        )

    def _run(self, tag: str, **options: Any) -> str:
        output = ""
        for event in self._api.build(tag=tag, rm=True, forcerm=True, decode=True, **options):
            output += event.get("stream", "")
            if "error" in event:
                raise CellFailure(
                    f"building {tag} failed: {event['error']} ({output[-300:].strip()})",
                    "Check that step, the free disk space, and that the base has Python 3.11",
                )
        return self._api.inspect_image(tag)["Id"]


def _recipe(name: str) -> Path:
    return paths.RECIPES / f"{name}.Dockerfile"


def _package_layers(family: Family) -> list[tuple[str, dict[str, str]]]:
    """The family's lock, split into the layer that it shares and the rest."""
    own, name = pins(family.lock), family.manifest.layer
    if name is None:
        return [(family.name, own)]
    lock = family.layer_lock
    shared = pins(lock)
    if lacking := sorted(shared.keys() - own.keys()):
        raise HarnessError(
            f"{family.lock} lacks {lacking[0]}, which the {name} layer has. Lock it with {lock} "
            "as a constraint, or drop `layer` from the manifest."
        )
    return [(name, shared), (family.name, {p: text for p, text in own.items() if p not in shared})]


def _tar_stream(files: dict[str, Path]) -> Iterator[bytes]:
    """A build context, streamed: the SDK's own would be one more copy of 7 GB on disk."""
    for name, path in files.items():
        member = tarfile.TarInfo(name)
        member.size = path.stat().st_size
        member.mode = 0o755 if os.access(path, os.X_OK) else 0o644
        yield member.tobuf()
        with path.open("rb") as file:
            while chunk := file.read(1 << 22):
                yield chunk
        yield bytes(-member.size % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)
