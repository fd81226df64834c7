"""Which runtime an entry runs on."""

import shutil
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from harness.catalog.entries import Entry, PythonObject
from harness.catalog.families import Family
from harness.errors import HarnessError
from harness.progress import Progress
from harness.runtimes.apptainer import ApptainerRuntime
from harness.runtimes.embedded import EmbeddedRuntime
from harness.runtimes.process import ProcessRuntime
from harness.runtimes.runtime import Runtime

if TYPE_CHECKING:
    from harness.runtimes.containers import DockerRuntime

NAMES = ("auto", "docker", "apptainer", "process")


class Runtimes:
    """The engine is contacted, and its SDK imported, only once something needs it."""

    def __init__(self, wanted: str, progress: Progress) -> None:
        self._wanted, self._progress = wanted, progress
        self._process = ProcessRuntime(progress)

    @cached_property
    def docker(self) -> "DockerRuntime":
        from harness.runtimes.containers import DockerRuntime

        return DockerRuntime(self._progress)

    @cached_property
    def docker_if_any(self) -> "DockerRuntime | None":
        with suppress(HarnessError):
            return self.docker
        return None

    @cached_property
    def _apptainer(self) -> ApptainerRuntime:
        return ApptainerRuntime(lambda: self.docker_if_any, self._progress)

    @cached_property
    def containers(self) -> "DockerRuntime | ApptainerRuntime":
        """The runtime for images."""
        if self._wanted == "process":
            raise HarnessError(
                "--image always means a container. Drop --runtime process, or use --model NAME."
            )
        instead = self._wanted == "auto" and not self.docker_if_any and shutil.which("apptainer")
        return self._apptainer if instead or self._wanted == "apptainer" else self.docker

    def can_isolate(self, entry: Entry) -> bool:
        """Whether a family's entry could run in a container here: its image is built, or can be."""
        if self._wanted == "process" or not isinstance(entry.source, Family):
            return False
        with suppress(HarnessError):
            return bool(self.docker_if_any) or self.containers.has_current_image(entry.source)
        return False

    def for_entry(self, entry: Entry) -> Runtime:
        if isinstance(entry.source, PythonObject):
            return EmbeddedRuntime(self._progress)
        if entry.reference:  # no reason to build an image, or to wait for a container
            return self._process
        if entry.in_container or self._wanted in ("docker", "apptainer"):
            return self.containers
        assert isinstance(entry.source, Family)
        with suppress(HarnessError):
            if self.containers.has_current_image(entry.source):
                return self.containers
        return self._process
