"""Label the real images for one stage of training, with the network that it starts from.

Usage: python -m Utilities.segmenter.pseudo_labels WORK first|second|third
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift, window_of
from HippoADLib.imaging.resampling import resample
from HippoADLib.networks.fast_paths import fast_precision
from HippoADLib.networks.unet import UNet
from HippoADLib.segmentation.cleaning import main_piece
from HippoADLib.segmentation.segmenter import network_input
from Utilities.segmenter.augmentation import sample_at
from Utilities.segmenter.cases import Case, load_cases, save_cases
from Utilities.segmenter.examples import Output
from Utilities.segmenter.label_repairs import grown, out_to_the_fluid, sharpened
from Utilities.segmenter.train import (
    SLAB,
    STAGES,
    SYNTHETIC,
    WHOLE,
    labelled_outputs,
    starting_network,
)

# The network is asked in each of these poses, and its answers are averaged.
TURNS_DEGREES = ((4, 3, -3), (-4, -3, 3))
# The cases that stand for young adults.
YOUNG_KIND = "decathlon"


class Draft(NamedTuple):
    """`share` is cropped. `gained` is its volume less that of the network's own, in voxels."""

    case: Case
    share: Image
    ventricle: Array
    gained: float


def predicted(network: UNet, image: Image, box: Grid) -> Array:
    """(output, i, j, k): the shares on the image's own grid."""
    grids, inputs = [_turned(box, degrees) for degrees in TURNS_DEGREES], []
    for grid in grids:
        points = torch.from_numpy(grid.points()).float()
        values, covered = sample_at(torch.from_numpy(image.data[None]), image.affine, points)
        inputs.append(torch.from_numpy(network_input(values[0].numpy(), covered.numpy())))
    with torch.inference_mode(), fast_precision("cpu"):
        outputs = network(torch.stack(inputs)).float().sigmoid()
    own_points, found = torch.from_numpy(image.grid.points()).float(), []
    for grid, (_, covered), shares in zip(grids, inputs, outputs, strict=True):
        weighted = torch.cat([shares[: Output.ERROR] * covered, covered[None]])
        back, inside = sample_at(weighted, grid.affine, own_points)
        found.append((back[:-1] / back[-1].clamp(min=1e-3) * inside).numpy())
    return np.asarray(np.mean(found, 0))


def _turned(box: Grid, degrees: tuple[int, ...]) -> Grid:
    centre, turn = box.corners().mean(0), np.eye(4)
    turn[:3, :3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
    return box.moved(scale_and_shift(shift=centre) @ turn @ scale_and_shift(shift=-centre))


def drafted(network: UNet, box: Grid, case: Case) -> Draft:
    image = Image(case.channels[0], case.affine)
    found = sharpened(predicted(network, image, box))
    own = resample(main_piece(image.with_data(found[Output.HIPPOCAMPUS])), image.grid, order=0)
    values = image.data / np.median(image.data[own.data > 0.5])
    near = window_of(own.data > 0.5, margin=8)
    share = own.cropped(near).with_data(out_to_the_fluid(own.cropped(near), values[near]))
    scaled = Case(case.name, np.stack([values, case.channels[1]]), case.affine)
    return Draft(scaled, share, found[Output.VENTRICLE], float(share.data.sum() - own.data.sum()))


def levelling_mm(drafts: Sequence[Draft]) -> float:
    """How far all surfaces must move for these to keep their mean volume."""
    per_mm = sum((grown(d.share, 0.1) - grown(d.share, -0.1)).sum() / 0.2 for d in drafts)
    return float(-sum(draft.gained for draft in drafts) / per_mm)


def labelled(draft: Draft, distance_mm: float, outputs: list[Output]) -> Case:
    """The image, with grey matter at 1, and then a label for each of the outputs."""
    (values, drawn), affine = draft.case.channels, draft.case.affine
    share = draft.share.with_data(grown(draft.share, distance_mm))
    hippocampus = resample(share, Grid(values.shape, affine), order=0).data
    labels = {
        Output.HIPPOCAMPUS: hippocampus,
        Output.VENTRICLE: np.minimum(draft.ventricle, 1 - hippocampus),
        Output.DECATHLON: drawn,
    }
    channels = [values, *(labels[output] for output in outputs)]
    return Case(draft.case.name, np.stack(channels, dtype=np.float32), affine)


def main(work: Path, stage: str) -> None:
    network, distance_mm = starting_network(work, stage), 0.0
    for kind in sorted(STAGES[stage].mixture.keys() - SYNTHETIC, key=lambda k: k != YOUNG_KIND):
        box, outputs = SLAB if kind == "slabs" else WHOLE, labelled_outputs(stage, kind)
        drafts = [drafted(network, box, case) for case in load_cases(work, kind)]
        if kind == YOUNG_KIND and STAGES[stage].levelled:
            distance_mm = levelling_mm(drafts)
        gained = sum(draft.gained for draft in drafts) / sum(d.share.data.sum() for d in drafts)
        print(f"{kind}: {gained:.1%} gained at the fluid, all moved by {distance_mm:.3f} mm")
        save_cases(work, f"{stage}_{kind}", (labelled(d, distance_mm, outputs) for d in drafts))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
