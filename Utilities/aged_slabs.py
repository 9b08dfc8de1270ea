"""Copies of young people's slabs with simulated atrophy.

Pretrained on the young alone, a network has never seen a small hippocampus or a wide horn.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.simulation import depth_inside, facing_horn, peeled
from HippoADLib.execution.workers import Compute, Workers
from HippoADLib.imaging.image import Array, Image
from HippoADLib.imaging.writing import write_nifti
from HippoADLib.pipeline.examination import load_subject

COPIES = 3
WARP_VOXELS, WARP_SIGMA_VOXELS = 1.0, 7


def aged_copies(slabs: Sequence[Entry], folder: Path) -> list[Entry]:
    """Each slab, and then its copies."""
    folder.mkdir(parents=True, exist_ok=True)
    with Workers(Compute(), most=8) as workers:
        found = workers.map(_copies, [(n, slab, folder.absolute()) for n, slab in enumerate(slabs)])
        return [entry for entries in found for entry in entries or ()]


def _copies(item: tuple[int, Entry, Path]) -> list[Entry]:
    number, slab, folder = item
    subject, random = load_subject(slab), np.random.default_rng(number)
    image = subject.scan.image
    hippocampi = subject.segmentation.label_map(image.grid, np.eye(4)).data > 0
    copies = [replace(slab, image=folder / f"{slab.name}_{n}.nii") for n in range(COPIES)]
    for copy in copies:
        write_nifti(image.with_data(_aged(image, hippocampi, random)), copy.image)
    return [slab, *copies]


def _aged(image: Image, hippocampi: Array, random: np.random.Generator) -> Array:
    """The horn widens into the hippocampus and away from it, the sulci widen, and all is warped."""

    def field() -> Array:
        noise = ndimage.gaussian_filter(random.standard_normal(hippocampi.shape), WARP_SIGMA_VOXELS)
        return np.asarray((noise - noise.mean()) / noise.std())

    depth_mm, values = depth_inside(hippocampi), image.data
    exposed = facing_horn(depth_mm, image.grid) * random.uniform(0, 1) * (1 + 0.3 * field()).clip(0)
    outward, inward = exposed * random.uniform(0, 3), exposed * random.uniform(0.5, 2.2)
    grey = np.median(values[hippocampi])
    fluid = grey * random.uniform(0.25, 0.5) * (1 + 0.2 * random.standard_normal(values.shape))
    values = peeled(values, depth_mm + outward, outward + inward, fluid)
    # Only fluid spreads; grey matter does not eat into white.
    darkest = ndimage.minimum_filter(values, (3, 1, 3))
    spread = np.clip((0.8 - darkest / grey) * 4, 0, 1) * (
        random.uniform(0, 0.7) + 0.2 * field()
    ).clip(0, 1)
    values = values + spread * (darkest - values) * (darkest > 0)
    places = np.indices(values.shape) + WARP_VOXELS * np.stack([field(), 0 * values, field()])
    return np.asarray(ndimage.map_coordinates(values, places, np.float32, order=1, mode="nearest"))
