"""The measurements and the corresponding surfaces of a cohort's scans, from the cache."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from safetensors import safe_open

from HippoADLib.imaging.image import Array
from HippoADLib.learning.presets import PRESETS
from HippoADLib.study.preparation import PreparedScan

# Prepare the scans with this recipe first. It needs both hippocampi whole. It is that of `train`'s
# mesh, so that `norms`, `compare` and `train` share their cache.
MORPHOMETRY = replace(PRESETS["compact"].recipe, representation="mesh")


@dataclass(frozen=True, eq=False)
class Morphometry:
    """`measurements` (scans,) are by their column in results.csv, with NaN where there is none.

    `shapes` (scans, sides, 2922, 3) are the template mesh as it was fitted to each outline, in the
    template's space, with the right mirrored.
    """

    measurements: dict[str, Array]
    shapes: Array


def morphometry(scans: Sequence[PreparedScan]) -> Morphometry:
    rows, shapes = [], []
    for scan in scans:
        with safe_open(scan.inputs[0].file, "np") as cached:
            rows.append(json.loads(cached.metadata()["measurements"]))
            shapes.append(cached.get_tensor("fitted"))
    measurements = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
    return Morphometry(measurements, np.array(shapes))
