"""The template mesh: a mean left hippocampus in the template's space."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse

from HippoADLib import resources
from HippoADLib.imaging.image import Array
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.subdivision import butterfly

# Models record this name. A template with other vertices needs another.
TOPOLOGY = "hippoad-2922-v1"
PARTS = ("head", "body", "tail")
ASPECTS = ("medial", "lateral", "superior", "inferior")


@dataclass(frozen=True, eq=False)
class TemplateMesh:
    """`subdivide` takes the 732 `coarse` vertices to the 2,922 `fine` ones.

    `part` and `aspect` index `PARTS` and `ASPECTS` for each fine vertex.
    """

    coarse: Mesh
    fine: Mesh
    subdivide: sparse.csr_array
    part: Array
    aspect: Array


@cache
def load_template_mesh() -> TemplateMesh:
    stored = load_file(resources.TEMPLATE_MESH)
    coarse = Mesh(stored["vertices"].astype(float), stored["faces"].astype(np.intp))
    subdivide, faces = butterfly(coarse.faces)
    fine = Mesh(subdivide @ coarse.vertices, faces)
    return TemplateMesh(coarse, fine, subdivide, stored["part"], stored["aspect"])
