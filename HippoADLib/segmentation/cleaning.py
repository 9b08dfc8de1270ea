"""Reducing a label or a soft prediction to one solid piece."""

import numpy as np
from scipy import ndimage

from HippoADLib.imaging.image import Image, window_of

# Wide enough for the soft edge of a prediction, and for the thin gaps of an atrophic one.
REACH_VOXELS = 2


def main_piece(share: Image) -> Image:
    """The largest piece above one half and all that nearly touches it, cropped; empty if none."""
    solid = share.data > 0.5
    if not solid.any():
        return share.with_data(np.zeros_like(share.data, np.float32))
    share = share.cropped(window_of(solid, margin=REACH_VOXELS))
    solid = share.data > 0.5
    pieces, _ = ndimage.label(ndimage.binary_dilation(solid, iterations=REACH_VOXELS))
    largest = pieces == np.bincount(pieces[solid]).argmax()
    return share.with_data((share.data * largest).astype(np.float32))
