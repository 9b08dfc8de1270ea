"""Let the teacher label the real images, for the student to learn from.

Usage: python -m Utilities.segmenter.pseudo_labels WORK
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from HippoADLib.imaging.image import Array, Image, scale_and_shift
from HippoADLib.imaging.resampling import resample, smooth
from HippoADLib.networks.unet import UNet
from HippoADLib.segmentation.cleaning import main_piece
from HippoADLib.segmentation.segmenter import network_input
from Utilities.segmenter.cases import Case, load_cases, save_cases
from Utilities.segmenter.examples import Output
from Utilities.segmenter.train import WHOLE, load_network

# The teacher is asked in each of these poses, and its answers are averaged.
TURNS_DEGREES = ((4, 3, -3), (-4, -3, 3))
# The label maps carry the subiculum further toward the midline than the Decathlon's raters did.
# The teacher's label fades out beyond about 1.5 mm from the Decathlon's, which lands in between.
REACH_SIGMA_MM, REACH_LEVELS = 1.5, (0.06, 0.2)
# Nothing is trimmed above it, where uncus and fimbria lie.
HEADROOM_MM = 3.0
# In real images the teacher stops half way through alveus and fimbria, so the label gets this
# much more roof, wherever that is not fluid.
ROOF_MM = 0.5
# Averaging and resampling blur an edge. This restores that of a partly filled voxel.
SHARPENING = 1.4


def predicted(network: UNet, image: Image) -> dict[Output, Array]:
    """The two hippocampus outputs and the fluid, on the image's own grid."""
    found = {
        output: np.zeros_like(image.data)
        for output in (Output.HIPPOCAMPUS, Output.DECATHLON, Output.FLUID)
    }
    centre = WHOLE.corners().mean(0)
    for degrees in TURNS_DEGREES:
        turn = np.eye(4)
        turn[:3, :3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
        grid = WHOLE.moved(scale_and_shift(shift=centre) @ turn @ scale_and_shift(shift=-centre))
        covered = image.grid.contains(grid.points())
        inputs = torch.from_numpy(network_input(resample(image, grid, extend=True).data, covered))
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
            shares = network(inputs[None])[0].float().sigmoid().numpy()
        weight = resample(Image(covered.astype(np.float32), grid.affine), image.grid).data
        for output, total in found.items():
            share = resample(Image(shares[output] * covered, grid.affine), image.grid).data
            total += share / np.maximum(weight, 1e-3) / len(TURNS_DEGREES)
    return found


def raised(share: Image, height_mm: float) -> Array:
    """The share, and whatever lies `height_mm` above it."""
    above = resample(share.moved(scale_and_shift(shift=(0, 0, height_mm))), share.grid, extend=True)
    return np.asarray(np.maximum(share.data, above.data))


def labelled(network: UNet, cases: list[Case], by_hand: bool) -> Iterator[Case]:
    """Each case as its image, the teacher's label and, if it is `by_hand`, its own label."""
    for case in cases:
        image = Image(case.channels[0], case.affine)
        found = predicted(network, image)
        other = image.with_data(case.channels[1] if by_hand else found[Output.DECATHLON])
        reach = np.interp(raised(smooth(other, REACH_SIGMA_MM), HEADROOM_MM), REACH_LEVELS, (0, 1))
        share = np.clip((found[Output.HIPPOCAMPUS] * reach - 0.5) * SHARPENING + 0.5, 0, 1)
        share += (raised(image.with_data(share), ROOF_MM) - share) * (1 - found[Output.FLUID])
        share = resample(main_piece(image.with_data(share)), image.grid, order=0).data
        channels = [image.data, share, *([other.data] if by_hand else [])]
        yield Case(case.name, np.stack(channels, dtype=np.float32), case.affine)


def main(work: Path) -> None:
    network = load_network(work, "teacher").eval()
    for kind in ("decathlon", "freesurfer", "slabs"):
        cases = labelled(network, load_cases(work, kind), by_hand=kind == "decathlon")
        save_cases(work, f"labelled_{kind}", cases)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
