"""Build Resources/Template/zones.safetensors: the subfield under each vertex of the template mesh.

Usage: python -m Utilities.build_zones DATA

The mesh is fitted to the template image's own hippocampi, on which the atlas was drawn.
"""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.spatial import cKDTree

from HippoADLib import resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.imaging.image import Array, Image, transform_points
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.template import SIDES
from HippoADLib.pipeline.examination import load_subject
from HippoADLib.surfaces.mesh import neighbour_mean
from HippoADLib.surfaces.regions import ZONES
from HippoADLib.surfaces.template_mesh import PARTS, load_template_mesh

# The atlas's labels in each zone. CA4 and the dentate gyrus reach the surface beside CA3.
ZONE_LABELS = ((1,), (2,), (3, 4, 5, 6))
SMOOTHINGS = 6


def nearest_group(atlas: Image, groups: tuple[tuple[int, ...], ...], points: Array) -> Array:
    voxels = (np.argwhere(np.isin(atlas.data, labels)) for labels in groups)
    distances = [cKDTree(transform_points(atlas.affine, own)).query(points)[0] for own in voxels]
    return np.asarray(np.argmin(distances, 0))


def main(data: Path) -> None:
    subject = load_subject(Entry("template", data / "template" / "t1.nii.gz", aligned=True))
    meshes, template = [subject.outline(side).fitted for side in SIDES], load_template_mesh()
    subfields, parts = (
        read_image(data / "atlases" / f"{n}.nii.gz") for n in ("subfields", "parts")
    )
    votes = sum(np.eye(3)[nearest_group(subfields, ZONE_LABELS, m.vertices)] for m in meshes)
    for _ in range(SMOOTHINGS):
        votes = neighbour_mean(template.fine.faces) @ votes
    zone = np.argmax(votes, 1).astype(np.uint8)
    save_file({"zone": zone}, resources.TEMPLATE_ZONES)

    print("Vertices:", dict(zip(ZONES, np.bincount(zone).tolist(), strict=True)))
    drawn = nearest_group(parts, ((1,), (2,), (3,)), meshes[0].vertices)
    print(
        f"Our {', '.join(PARTS)} are the atlas's at {np.mean(drawn == template.part):.0%} of them"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
