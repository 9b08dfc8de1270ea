"""The built-in segmenter: one small U-Net, which sees the right hippocampus mirrored."""

import operator
from dataclasses import replace
from functools import partial

import numpy as np

from HippoADLib.catalogue.segmenters import NEWEST_SEGMENTER
from HippoADLib.execution.workers import Call
from HippoADLib.imaging.image import Array, Image
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import SIDES, Box, Side
from HippoADLib.results.result import BUILT_IN
from HippoADLib.segmentation.cavities import outside_cavities
from HippoADLib.segmentation.cleaning import main_piece
from HippoADLib.segmentation.inference import network_outputs
from HippoADLib.segmentation.outline import Certainty, Outline, Segmentation

BOX = Box(corner_mm=(-48, -54, -42), shape=(48, 64, 56))
# About a third of the box is white matter, so this percentile lies in it.
WHITE_MATTER_PERCENTILE = 90
# The network outlines all the ventricle in the box. In hand-drawn label maps, the temporal horn is
# the part in front of y = -38 mm and below z = 2 mm.
HORN = np.s_[:, -37 + 54 :, : 2 + 42]
# Fainter than this is the network's background, which would add up to a young person's horn.
FAINT = 0.05


def segment_hippocampi(
    scan: RegisteredScan,
    device: str = "cpu",
    version: int = NEWEST_SEGMENTER,
    call: Call = operator.call,
) -> Segmentation:
    """`call` runs the network, by default in this process."""
    covered = {side: scan.covers(BOX.grid(side)) for side in SIDES}
    values = {side: scan.sample(BOX.grid(side)).data for side in SIDES}
    inputs = [network_input(values[side], covered[side]) for side in SIDES]
    outputs = call(partial(network_outputs, version, device), np.array(inputs))
    outlines = {
        side: _outline(side, values[side], covered[side], own)
        for side, own in zip(SIDES, outputs, strict=True)
    }
    return Segmentation(BUILT_IN, outlines, segmenter=version)


def network_input(values: Array, covered: Array) -> Array:
    """(2, x, y, z): intensities with white matter near 1, and where the scan has voxels at all."""
    white = np.percentile(values[covered], WHITE_MATTER_PERCENTILE) if covered.any() else 0.0
    scaled = np.clip(values / max(float(white), 1e-6), 0, 1.6)
    return np.stack([(scaled - 0.7) * 3 * covered, covered], dtype=np.float32)


def _outline(side: Side, values: Array, covered: Array, outputs: Array) -> Outline:
    grid, found, first_version = BOX.grid(side), outputs[0], len(outputs) == 1
    share = main_piece(Image(found * covered, grid.affine))
    most = None if first_version else outside_cavities(found * covered, values)
    if most is not None:  # only now, so that what lies on both sides of a cavity is kept
        near = resample(Image(most, grid.affine), share.grid, order=0)
        share, found = share.with_data(np.minimum(share.data, near.data)), np.minimum(found, most)
    probability = found * covered
    solid = share.data > 0.5
    confidence = 2 * share.data[solid].sum() / (probability.sum() + solid.sum() + 1e-6)
    surface = (np.sqrt(sum(slope**2 for slope in np.gradient(found))) * covered).sum() + 1e-6
    edge_mm = 4 * (probability * (1 - probability)).sum() / surface
    certainty = Certainty(float(confidence), float(edge_mm))
    if first_version:
        return Outline(side, share, certainty)

    # The last output is the part of the soft edge that is error, and not a partly filled voxel.
    ventricle, doubt = outputs[1:] * covered
    wrong = float((4 * probability * (1 - probability) * doubt).sum())
    certainty = replace(
        certainty,
        error_mm=wrong / float(surface),
        error_percent=100 * wrong / max(float(share.data.sum()), wrong, 1e-6),
    )
    horn = np.zeros_like(ventricle)
    horn[HORN] = np.maximum(ventricle[HORN] - FAINT, 0) / (1 - FAINT)
    return Outline(side, share, certainty, horn=Image(horn, grid.affine))
