"""Bringing every scan to one storage order and one intensity range."""

import hashlib

import numpy as np
from nibabel import orientations

from HippoADLib.errors import RefusalError
from HippoADLib.imaging.image import Grid, Image, transform_points, window_of
from HippoADLib.imaging.resampling import shrink

# FreeSurfer's conforming clips the brightest 0.1% too.
CLIPPED_PERCENT = 0.1
# Voxels of 0.67 mm and less are averaged in blocks, so that sampling at 1 mm does not alias noise.
WORKING_SPACING_MM = 1.0
# Between the darkest and the brightest tissue, its mean lies at 0.3 to 0.7. The ringing of a
# resampled scan lifts the background by less than 0.1.
LOWEST_RAISED, HIGHEST_RAISED = 0.15, 0.9


def conform(scan: Image) -> Image:
    """The scan stored RAS, as float32, from 0 in the background to 1 in the brightest tissue.

    Nothing is interpolated here: each later step samples the box that it needs, once.
    """
    turn = orientations.io_orientation(scan.affine)
    data = np.array(orientations.apply_orientation(scan.data, turn), np.float32)
    affine = scan.affine @ orientations.inv_ornt_aff(turn, scan.data.shape)

    some = data[::2, ::2, ::2]
    some = some[np.isfinite(some)]
    darkest = np.percentile(some, CLIPPED_PERCENT) if some.size else 0.0
    some = some[some > darkest]
    if not some.size:
        raise RefusalError("the image is blank", "Check that the right file was exported")
    brightest = np.percentile(some, 100 - CLIPPED_PERCENT)

    # Z-scoring inside a mask leaves the background at the tissue's mean.
    corners = data[np.ix_(*[(0, -1)] * 3)]
    background = np.median(corners)
    height = (background - darkest) / (brightest - darkest)
    if LOWEST_RAISED < height < HIGHEST_RAISED and np.mean(corners == background) > 0.5:
        data[data == background] = darkest

    data -= darkest
    data /= brightest - darkest
    np.fmax(data, 0, out=data)  # also turns NaN into background
    np.minimum(data, 1, out=data)
    return shrink(Image(data, affine), WORKING_SPACING_MM)


def fingerprint(conformed: Image) -> str:
    """The same for every copy of an image, whatever its format, order, padding or scaling.

    It hashes only whether each voxel is brighter than its neighbour.
    """
    data = conformed.data[window_of(conformed.data > 0)]
    return hashlib.sha256(np.packbits(data[..., 1:] > data[..., :-1]).tobytes()).hexdigest()


def freesurfer_grid(scan: Grid) -> Grid:
    """The grid of `mri_convert --conform`: 256³, 1 mm, LIA, about the scan's centre."""
    affine = np.eye(4)
    affine[:3, :3] = [[-1, 0, 0], [0, 0, 1], [0, -1, 0]]
    centre = transform_points(scan.affine, np.array(scan.shape) / 2)
    affine[:3, 3] = centre - affine[:3, :3] @ [128, 128, 128]
    return Grid((256, 256, 256), affine)
