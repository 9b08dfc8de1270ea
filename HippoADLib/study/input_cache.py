"""A scan's network inputs, built once and kept in files that are named by content and recipe."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import HippoADError, RefusalError
from HippoADLib.execution.keys import key_of
from HippoADLib.execution.threads import one_thread
from HippoADLib.imaging.anatomy import signature
from HippoADLib.imaging.conforming import fingerprint
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import to_left
from HippoADLib.pipeline.examination import load_subject
from HippoADLib.pipeline.failures import explained
from HippoADLib.pipeline.keys import subject_keys
from HippoADLib.pipeline.measurements import measure
from HippoADLib.pipeline.planning import with_stated_source
from HippoADLib.representations.inputs import build_input, template_vertices, with_provenance
from HippoADLib.representations.recipe import Recipe
from HippoADLib.representations.subject import Subject
from HippoADLib.results.files import write_whole


@dataclass(frozen=True)
class CachedInput:
    """One scan's input for one recipe. `recipe` has the provenance that was found."""

    file: Path
    recipe: Recipe
    fingerprint: str

    def anatomy(self) -> Array:
        """The scan's signature, by which its person is known."""
        with safe_open(self.file, "np") as opened:
            return np.asarray(opened.get_tensor("anatomy"))


@dataclass(frozen=True)
class InputJob:
    """`wanted` are the recipes, each with the file that holds its input or is to hold it."""

    entry: Entry
    device: str
    wanted: tuple[tuple[Recipe, Path], ...]

    @classmethod
    def of(cls, entry: Entry, recipes: Sequence[Recipe], cache: Path, device: str) -> "InputJob":
        entry = with_stated_source(entry)
        scan = subject_keys(entry, device) or entry.source
        plain = (replace(r, segmentation_source=None, mesh_topologies=()) for r in recipes)
        return cls(entry, device, tuple((r, cache / f"{key_of(scan, r)}.input") for r in plain))

    def missing(self) -> list[tuple[Recipe, Path]]:
        return [(recipe, file) for recipe, file in self.wanted if not _metadata(file)]

    def inputs(self) -> tuple[CachedInput, ...]:
        """Once they are built. A refusal is cached like an input, and raised here."""
        return tuple(_cached(file) for _, file in self.wanted)


def build_inputs(job: InputJob) -> list[HippoADError]:
    """Returns the error, if the scan could not be analysed at all."""
    missing = job.missing()
    try:
        with one_thread():
            contents = _contents(job, [recipe for recipe, _ in missing])
    except MemoryError:
        raise  # which is no reason to study other people
    except Exception as error:
        return [explained(error, job.entry)]
    for (_, file), content in zip(missing, contents, strict=True):
        write_whole(file, content)
    return []


def _metadata(file: Path) -> dict[str, str]:
    """Empty if the file is absent or damaged, so that it is built anew."""
    try:
        with safe_open(file, "np") as opened:
            return dict(opened.metadata())
    except (OSError, SafetensorError):
        return {}


def _cached(file: Path) -> CachedInput:
    stored = _metadata(file)
    if "cause" in stored:
        raise RefusalError(stored["cause"], stored["remedy"])
    return CachedInput(file, Recipe.from_json(json.loads(stored["recipe"])), stored["image"])


def _contents(job: InputJob, recipes: Sequence[Recipe]) -> list[bytes]:
    try:
        subject = load_subject(job.entry, job.device)
    except RefusalError as error:
        return [_refusal(error)] * len(recipes)
    image, anatomy = fingerprint(subject.scan.image), signature(subject.scan)
    return [_input(subject, recipe, image, anatomy) for recipe in recipes]


def _input(subject: Subject, recipe: Recipe, image: str, anatomy: Array) -> bytes:
    try:
        found = with_provenance(recipe, subject)
        arrays = {
            "input": build_input(subject, recipe),
            "vertices": template_vertices(subject, recipe),
            "anatomy": anatomy,
        }
    except RefusalError as error:
        return _refusal(error)
    meshes = [subject.outline(side).mesh for side in recipe.sides if found.mesh_topologies]
    arrays["faces"] = np.array([mesh.faces for mesh in meshes], np.int16)
    metadata = {"recipe": json.dumps(found.as_json()), "image": image}
    if found.mesh_topologies:  # what `morphometry` reads
        fitted = [subject.outline(side).fitted.moved(to_left(side)) for side in recipe.sides]
        arrays["fitted"] = np.array([mesh.vertices for mesh in fitted], np.float32)
        metadata["measurements"] = json.dumps(measure(subject))
    return save({name: np.ascontiguousarray(array) for name, array in arrays.items()}, metadata)


def _refusal(error: RefusalError) -> bytes:
    return save({"input": np.zeros(0)}, {"cause": error.cause, "remedy": error.remedy})
