"""Label the real images for one stage of training, with the network that it starts from.

Usage: python -m Utilities.segmenter.pseudo_labels WORK first|second
"""

import sys
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage
from scipy.spatial.transform import Rotation

from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift, window_of
from HippoADLib.imaging.resampling import resample
from HippoADLib.networks.unet import UNet
from HippoADLib.segmentation.cleaning import main_piece
from HippoADLib.segmentation.segmenter import network_input
from Utilities.segmenter.augmentation import sample_at
from Utilities.segmenter.cases import Case, load_cases, save_cases
from Utilities.segmenter.examples import Output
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
# Averaging and resampling blur an edge. This restores that of a partly filled voxel.
SHARPENING = 1.3
# Facing fluid, segmenter 1 stops where a voxel is still 70% tissue, and old hippocampi have five
# times as much of that surface as young ones. The label goes on to 50%, by this much at most.
REACH_MM = 1.0
# Where the 2 mm beyond the outline fall to the first share of tissue they are open fluid, and from
# the second on they are not.
OPEN_FLUID = (0.35, 0.65)


def predicted(network: UNet, image: Image, box: Grid) -> Array:
    """(output, i, j, k): the shares on the image's own grid."""
    centre, found = box.corners().mean(0), []
    own_points = torch.from_numpy(image.grid.points()).float()
    for degrees in TURNS_DEGREES:
        turn = np.eye(4)
        turn[:3, :3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
        grid = box.moved(scale_and_shift(shift=centre) @ turn @ scale_and_shift(shift=-centre))
        points = torch.from_numpy(grid.points()).float()
        values, covered = sample_at(torch.from_numpy(image.data[None]), image.affine, points)
        inputs = torch.from_numpy(network_input(values[0].numpy(), covered.numpy()))
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
            shares = network(inputs[None])[0].float().sigmoid()
        weighted = torch.cat([shares * covered, covered[None]])
        back, inside = sample_at(weighted, grid.affine, own_points)
        found.append((back[:-1] / back[-1].clamp(min=1e-3) * inside).numpy())
    return np.asarray(np.mean(found, 0))


def out_to_the_fluid(share: Image, values: Array) -> Array:
    """The share, grown to where the image is half way from grey matter to open fluid."""
    near = (ndimage.gaussian_filter(share.data, 4) > 0.01) & (values > 0)
    fluid = np.percentile(values[near], 2)
    tissue = np.clip((values - fluid) / (1 - fluid), 0, 1)
    inward = np.stack(np.gradient(ndimage.gaussian_filter(share.data, 1.2)))
    outward = -inward / (np.linalg.norm(inward, axis=0) + 1e-4) / share.grid.spacing_mm.mean()

    def beyond(data: Array, distance_mm: Array | float) -> Array:
        places = np.indices(data.shape) + distance_mm * outward
        return np.asarray(ndimage.map_coordinates(data, places, order=1, mode="nearest"))

    darkest = np.minimum.reduce([tissue, beyond(tissue, 1), beyond(tissue, 2)])
    grown = beyond(share.data, -REACH_MM * np.interp(darkest, OPEN_FLUID, (1, 0)))
    return np.asarray(np.maximum(share.data, np.minimum(grown, _sharpened(tissue))))


def labelled(network: UNet, case: Case, box: Grid, outputs: list[Output]) -> Case:
    """The image, with grey matter at 1, and then a label for each of the outputs."""
    image = Image(case.channels[0], case.affine)
    found = predicted(network, image, box)
    share = _one_piece(image.with_data(found[Output.HIPPOCAMPUS]))
    values = image.data / np.median(image.data[share.data > 0.5])
    near, hippocampus = window_of(share.data > 0.5, margin=8), np.zeros_like(values)
    hippocampus[near] = out_to_the_fluid(share.cropped(near), values[near])
    labels = {
        Output.HIPPOCAMPUS: hippocampus,
        Output.VENTRICLE: np.minimum(_sharpened(found[Output.VENTRICLE]), 1 - hippocampus),
        Output.DECATHLON: case.channels[1],
    }
    channels = [values, *(labels[output] for output in outputs)]
    return Case(case.name, np.stack(channels, dtype=np.float32), case.affine)


def _one_piece(share: Image) -> Image:
    piece = main_piece(share.with_data(_sharpened(share.data)))
    return resample(piece, share.grid, order=0)


def _sharpened(share: Array) -> Array:
    return np.asarray(np.clip((share - 0.5) * SHARPENING + 0.5, 0, 1))


def main(work: Path, stage: str) -> None:
    network = starting_network(work, stage)
    for kind in sorted(STAGES[stage].mixture.keys() - SYNTHETIC):
        box, outputs = SLAB if kind == "slabs" else WHOLE, labelled_outputs(stage, kind)
        cases = (labelled(network, case, box, outputs) for case in load_cases(work, kind))
        save_cases(work, f"{stage}_{kind}", cases)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
