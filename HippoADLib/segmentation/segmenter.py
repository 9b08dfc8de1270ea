"""The built-in segmenter: one small U-Net, which sees the right hippocampus mirrored."""

from functools import cache

import numpy as np
import torch
from safetensors.torch import load_file

from HippoADLib import resources
from HippoADLib.imaging.image import Array, Image
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.template import SIDES, Box, Side
from HippoADLib.networks.fast_paths import fast_precision, fold_batch_norms
from HippoADLib.networks.unet import UNet
from HippoADLib.results.result import BUILT_IN
from HippoADLib.segmentation.cleaning import main_piece
from HippoADLib.segmentation.outline import Certainty, Outline, Segmentation

BOX = Box(corner_mm=(-48, -54, -42), shape=(48, 64, 56))
# About a third of the box is white matter, so this percentile lies in it.
WHITE_MATTER_PERCENTILE = 90


def segment_hippocampi(scan: RegisteredScan, device: str = "cpu") -> Segmentation:
    return Segmentation(BUILT_IN, {side: _outline(scan, side, device) for side in SIDES})


def network_input(values: Array, covered: Array) -> Array:
    """(2, x, y, z): intensities with white matter near 1, and where the scan has voxels at all."""
    white = np.percentile(values[covered], WHITE_MATTER_PERCENTILE) if covered.any() else 0.0
    scaled = np.clip(values / max(float(white), 1e-6), 0, 1.6)
    return np.stack([(scaled - 0.7) * 3 * covered, covered], dtype=np.float32)


def _outline(scan: RegisteredScan, side: Side, device: str) -> Outline:
    grid = BOX.grid(side)
    covered = scan.covers(grid)
    inputs = torch.from_numpy(network_input(scan.sample(grid).data, covered))[None]
    with torch.inference_mode(), fast_precision(device):
        everywhere = _network(device)(inputs.to(device))[0, 0].float().sigmoid().cpu().numpy()
    probability = everywhere * covered
    share = main_piece(Image(probability, grid.affine))
    solid = share.data > 0.5
    confidence = 2 * share.data[solid].sum() / (probability.sum() + solid.sum() + 1e-6)
    slopes = np.gradient(everywhere)
    surface = (np.sqrt(sum(slope**2 for slope in slopes)) * covered).sum()
    edge_mm = 4 * (probability * (1 - probability)).sum() / (surface + 1e-6)
    return Outline(side, share, Certainty(float(confidence), float(edge_mm)))


@cache
def _network(device: str) -> UNet:
    network = UNet(inputs=2, outputs=1)
    network.load_state_dict(load_file(resources.SEGMENTER))
    fold_batch_norms(network.eval())
    return network.to(device)
