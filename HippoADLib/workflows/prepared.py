"""A cohort's network inputs, built once and kept in files that are named by content and recipe."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import RefusalError
from HippoADLib.imaging.conforming import fingerprint
from HippoADLib.representations import inputs as catalogue
from HippoADLib.representations.recipe import Recipe
from HippoADLib.representations.subject import Subject
from HippoADLib.results.files import write_whole
from HippoADLib.workflows import keys
from HippoADLib.workflows.failures import WORKER_DIED, explained
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.subjects import load_subject
from HippoADLib.workflows.threads import one_thread
from HippoADLib.workflows.workers import Workers

_CODE = (
    "imaging/*.py", "segmentation/*.py", "surfaces/*.py", "quality/*.py",
    "catalogue/*.py", "representations/*.py",
    "networks/unet.py", "networks/layers.py", "networks/fast_paths.py",
    "workflows/subjects.py", "workflows/prepared.py",
)  # fmt: skip


@dataclass(frozen=True)
class Prepared:
    """One scan's input for one recipe. `recipe` has the provenance that was found."""

    file: Path
    recipe: Recipe
    fingerprint: str


def prepare(
    entries: Sequence[Entry],
    recipes: Sequence[Recipe],
    cache: Path,
    workers: Workers,
    options: Options,
) -> list[list[Prepared] | str]:
    """For each scan, its input for each recipe, or why it has none."""
    options.on_step("Checking the cache", 0.0)
    cache.mkdir(parents=True, exist_ok=True)
    plain = [replace(r, segmentation_source=None, mesh_topologies=()) for r in recipes]
    entries, device = [options.applied_to(entry) for entry in entries], options.scan_device()
    wanted = [_files(entry, plain, cache, device) for entry in entries]
    missing = [
        [(r, f) for r, f in zip(plain, own, strict=True) if not _stored(f)] for own in wanted
    ]
    left = [index for index, own in enumerate(missing) if own]

    failures = {}
    answers = workers.map(
        partial(_build, device), [(entries[i], missing[i]) for i in left], apart=len(entries) > 1
    )
    for done, index in enumerate(left):
        options.on_step("Preparing the scans", done / len(left))
        answer = next(answers)
        failures[index] = explained(WORKER_DIED, entries[index]) if answer is None else answer
    return [failures.get(i) or _read(wanted[i], entry) for i, entry in enumerate(entries)]


def commonest_recipes(found: Sequence[list[Prepared] | str]) -> list[Recipe]:
    """With the provenance that most of the scans have."""
    counts = Counter(tuple(p.recipe for p in own) for own in found if not isinstance(own, str))
    return list(counts.most_common(1)[0][0]) if counts else []


def of_one_kind(
    found: Sequence[list[Prepared] | str], recipes: Sequence[Recipe], any_source: bool = False
) -> list[list[Prepared] | str]:
    """With a reason in place of the inputs whose outlines are not of the recipes' kind."""

    def checked(own: list[Prepared] | str) -> list[Prepared] | str:
        try:
            for recipe, each in zip(recipes, () if isinstance(own, str) else own, strict=False):
                catalogue.check_provenance(recipe, each.recipe, any_source)
        except RefusalError as error:
            return str(error)
        return own

    return [checked(own) for own in found]


def _files(entry: Entry, recipes: Sequence[Recipe], cache: Path, device: str) -> list[Path]:
    scan = (keys.scan_key(entry) or entry.source, keys.code_key(*_CODE), device)
    return [cache / f"{keys.key_of(scan, recipe)}.input" for recipe in recipes]


def _stored(file: Path) -> dict[str, str]:
    """A cached file's metadata. Empty if it is absent or damaged, so that it is built anew."""
    try:
        with safe_open(file, "np") as opened:
            return dict(opened.metadata())
    except (OSError, SafetensorError):
        return {}


def _read(files: Sequence[Path], entry: Entry) -> list[Prepared] | str:
    found = []
    for file in files:
        stored = _stored(file)
        if "cause" in stored:
            return explained(RefusalError(stored["cause"], stored["remedy"]), entry)
        found.append(
            Prepared(file, Recipe.from_json(json.loads(stored["recipe"])), stored["image"])
        )
    return found


def _build(device: str, item: tuple[Entry, list[tuple[Recipe, Path]]], _listener: object) -> str:
    """Returns what went wrong with the scan, if anything. A refusal is cached like an input."""
    entry, wanted = item
    try:
        with one_thread():
            contents = _contents(entry, [recipe for recipe, _ in wanted], device)
    except Exception as error:
        logging.getLogger(__name__).debug("%s failed", entry.image, exc_info=True)
        if isinstance(error, MemoryError):
            raise  # which is no reason to study other people
        return explained(error, entry)
    for (_, file), content in zip(wanted, contents, strict=True):
        write_whole(file, content)
    return ""


def _contents(entry: Entry, recipes: Sequence[Recipe], device: str) -> list[bytes]:
    try:
        subject = load_subject(entry, device)
    except RefusalError as error:
        return [_refusal(error)] * len(recipes)
    image = fingerprint(subject.scan.image)
    return [_input(subject, recipe, image) for recipe in recipes]


def _input(subject: Subject, recipe: Recipe, image: str) -> bytes:
    try:
        found = catalogue.with_provenance(recipe, subject)
        arrays = {
            "input": catalogue.build_input(subject, recipe),
            "vertices": catalogue.template_vertices(subject, recipe),
        }
    except RefusalError as error:
        return _refusal(error)
    meshes = [subject.outline(side).mesh for side in recipe.sides if found.mesh_topologies]
    arrays["faces"] = np.array([mesh.faces for mesh in meshes], np.int16)
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return save(arrays, {"recipe": json.dumps(found.as_json()), "image": image})


def _refusal(error: RefusalError) -> bytes:
    return save({"input": np.zeros(0)}, {"cause": error.cause, "remedy": error.remedy})
