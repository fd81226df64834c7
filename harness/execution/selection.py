"""The entries that a user names: models, images, entry files and Python objects."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from harness.catalog.entries import (
    FLOORS,
    NOT_ISOLATED,
    Entry,
    OutsideImage,
    PythonObject,
    with_params,
)
from harness.catalog.families import NAMESPACE, Family, list_families
from harness.catalog.submissions import Submission, read_submission
from harness.choices import Names, as_mapping, as_path, choose, choose_one, same_name, split_names
from harness.errors import HarnessError
from harness.progress import Progress
from harness.runtimes.choice import Runtimes
from harness.runtimes.tags import MANIFEST_LABEL, built_here, image_of
from harness.suites import models_of
from netts_protocol.manifest import FILE_NAME, Manifest, ManifestError, Model, parse_manifest

File = str | PathLike[str]
Files = File | Iterable[File]


class Selector:
    def __init__(self, runtimes: Runtimes, progress: Progress, suite: object = None) -> None:
        self._suite = models_of(suite)
        self._runtimes, self._progress = runtimes, progress
        self._families = list_families()
        self._ours = {
            name: Entry(name, family, model)
            for family in self._families.values()
            for name, model in family.manifest.models.items()
        }

    def select(
        self,
        models: Names = (),
        images: Names = (),
        files: Files = (),
        forecasters: Mapping[str, object] | None = None,
        params: Mapping[str, object] | None = None,
    ) -> list[Entry]:
        references = split_names(images)
        if "all" in references:
            references.remove("all")
            references += [family.image for family in self._families.values()]
        given = [files] if isinstance(files, str) or not isinstance(files, Iterable) else files
        paths = dict.fromkeys(as_path("entries", file) for file in given if file is not None)
        entries: dict[str, Entry] = {}
        for entry in (
            *self.models(models),
            *(entry for reference in references for entry in self.image(reference)),
            *(self.submitted(read_submission(path)) for path in paths),
            *(_embedded(*named) for named in as_mapping("forecasters", forecasters).items()),
        ):
            twin = entries.get(entry.title, entry)
            if (twin.source, twin.submission) != (entry.source, entry.submission):
                raise HarnessError(f"Two entries are named {entry.title}. Rename one.")
            entries[entry.title] = entry
        if not entries:
            raise HarnessError(
                "Name something to run, such as --model seasonal-naive or --image netts/chronos. "
                "`harness models` lists the built-in models."
            )
        return with_params(list(entries.values()), as_mapping("params", params))

    def models(self, names: Names) -> list[Entry]:
        for name in (names := split_names(names)):
            if not self._is_built_in(name) and ("/" in name or Path(name, FILE_NAME).is_file()):
                raise HarnessError(f"{name} is no built-in model. For an image, use --image.")
        usual = [name for name, e in self._ours.items() if e.model and self._is_usual(e.model)]
        return [self._ours[name] for name in choose("model", names, self._ours, usual)]

    def floors(self, entries: list[Entry]) -> list[Entry]:
        """The trivial forecasts that a run adds, unless they are among its entries."""
        named = {entry.name for entry in entries}
        return [replace(self._ours[name], reference=True) for name in FLOORS if name not in named]

    def image(self, reference: str) -> list[Entry]:
        by_image = {family.image: family for family in self._families.values()}
        if (name := _short(reference)).startswith(NAMESPACE):
            image = self._runtimes.containers.inspect(reference)
            if image is None or (name in by_image and built_here(image, by_image[name])):
                family = by_image[choose_one("image", name, by_image)]
                return [
                    Entry(m.name, family, m, in_container=True)
                    for m in self._usual(family.manifest)
                ]
        self._check_built(reference)
        source, manifest = self._outside(reference)
        # Its name is what the user typed, never what it says of itself.
        title = reference.removesuffix(":latest")
        title += ":latest" if self._is_built_in(title) else ""
        models = self._usual(manifest) if manifest else []
        if len(models) < 2:
            return [Entry(title, source, next(iter(models), None), in_container=True)]
        return [
            Entry(f"{title}/{model.name}", source, model, in_container=True) for model in models
        ]

    def _check_built(self, reference: str) -> None:
        """An author who names the folder beside them means its present code."""
        if "/" in reference or not Path(reference, FILE_NAME).is_file():
            return
        family, inspect = Family.read(Path(reference), ""), self._runtimes.containers.inspect
        image = inspect(reference)
        tags = image and image["RepoTags"]
        if not image or (built_here(image, family) and image_of(family) not in (tags or ())):
            state = "has changed since it was built" if image else "is not built yet"
            raise HarnessError(f"./{reference} {state}. Run `harness build ./{reference}`.")

    def from_recipe(self, recipe: dict[str, Any]) -> Entry | None:
        """The entry that a results folder describes, unless it was a Python object."""
        if recipe["image"]:
            entry = self._one_model(recipe["title"], recipe["image"], recipe["model"])
        elif recipe["model"]:
            (entry,) = self.models(recipe["model"])
        else:
            return None
        return with_params([entry], recipe["params"])[0]

    def _one_model(self, title: str, reference: str, model_name: str | None) -> Entry:
        """One model of an outside image: the named one, else its first."""
        source, manifest = self._outside(reference)
        if manifest is None:
            if model_name:
                raise HarnessError(f"{title}: {reference} has no manifest to choose a model from.")
            return Entry(title, source, None, in_container=True)
        name = choose_one("model", model_name or next(iter(manifest.models)), manifest.models)
        return Entry(title, source, manifest.models[name], in_container=True)

    def submitted(self, submission: Submission) -> Entry:
        self.check_free(submission.name)
        entry = self._one_model(submission.name, submission.image, submission.model)
        (entry,) = with_params([replace(entry, submission=submission)], submission.params)
        return replace(entry, submission=replace(submission, params=entry.changed))

    def check_free(self, name: str) -> None:
        if self._is_built_in(name):
            raise HarnessError(f"{name} is a built-in model's name. Rename the entry.")

    def _is_built_in(self, title: str) -> bool:
        return any(same_name(title, name) for name in self._ours)

    def _is_usual(self, model: Model) -> bool:
        """Whether `all` includes it."""
        return not model.on_request and (model.suites is None or self._suite in model.suites)

    def _usual(self, manifest: Manifest) -> list[Model]:
        """What an image stands for: its usual models, else all that are not on request."""
        offered = [model for model in manifest.models.values() if not model.on_request]
        return [model for model in offered if self._is_usual(model)] or offered

    def _outside(self, reference: str) -> tuple[OutsideImage, Manifest | None]:
        image = self._pulled(reference)
        config = image.get("Config") or {}
        if config.get("Volumes"):
            raise HarnessError(
                f"{reference} declares a VOLUME, which would give it unlimited space on the host. "
                "Remove that from its Dockerfile and write to /tmp."
            )
        label = (config.get("Labels") or {}).get(MANIFEST_LABEL)
        try:
            return OutsideImage(reference, image["Id"]), parse_manifest(label) if label else None
        except ManifestError as error:
            raise HarnessError(f"{reference}: the label {MANIFEST_LABEL}: {error}") from None

    def _pulled(self, reference: str) -> dict[str, Any]:
        runtime = self._runtimes.containers
        if image := runtime.inspect(reference):
            return image
        # Anyone could own our images' names on a registry.
        reason: str | None = f"no image named {NAMESPACE}... is ever pulled"
        if not _short(reference).startswith(NAMESPACE):
            with self._progress.bar(f"Pulling {reference}"):
                reason = runtime.pull(reference)
        if reason or not (image := runtime.inspect(reference)):
            raise HarnessError(
                f"The image {reference} is not on this machine and cannot be pulled ({reason}). "
                "Check the name, log in to its registry, or build it first."
            )
        return image


def _short(reference: str) -> str:
    return reference.removeprefix("index.").removeprefix("docker.io/").removesuffix(":latest")


def _embedded(name: str, forecaster: object) -> Entry:
    if not callable(getattr(forecaster, "predict", None)):
        raise HarnessError(f"The forecaster {name!r} needs a method predict(batch).")
    return Entry(name + NOT_ISOLATED, PythonObject(forecaster), None)
