"""The names under which images are kept."""

from typing import Any

from harness import paths
from harness.catalog.entries import Source
from harness.catalog.families import NAMESPACE, Family
from harness.hashing import digest, file_digest

MANIFEST_LABEL = "netts.manifest"
SOURCE_TAG = ":source-"
LAYER_TAG = f"{NAMESPACE}layer:"


def image_of(source: Source) -> str:
    """An outside image's id, or the tag of the image built from exactly a family's source."""
    if not isinstance(source, Family):
        return source.digest
    recipes = [file_digest(path) for path in sorted(paths.RECIPES.glob("*.Dockerfile"))]
    return f"{source.image}{SOURCE_TAG}{digest(source.image_digest, recipes)[:16]}"


def built_here(image: dict[str, Any], family: Family) -> bool:
    """Whether an image is some build of this family. Unlike a label, a tag is not inherited."""
    return any(tag.startswith(family.image + SOURCE_TAG) for tag in image["RepoTags"] or ())
