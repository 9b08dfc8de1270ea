"""Reduce the 1 mm ICBM 2009c symmetric template to the 2 mm files in Resources/Template.

Usage: python -m Utilities.build_template DATA/template
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy import ndimage

from HippoADLib import resources
from HippoADLib.imaging.image import Image, scale_and_shift
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.template_contrast import computed_contrasts
from HippoADLib.imaging.writing import write_nifti


def halved(image: Image, scale: float) -> Image:
    """Every second voxel: unlike block averages, that keeps the midline on a voxel's centre."""
    data = ndimage.gaussian_filter(image.data.astype(np.float32) * scale, 0.6)[::2, ::2, ::2]
    return Image(np.round(data).astype(np.uint8), image.affine @ scale_and_shift(2))


def main(folder: Path) -> None:
    write_nifti(halved(read_image(folder / "t1.nii.gz"), 1), resources.TEMPLATE_T1)
    write_nifti(halved(read_image(folder / "brain_mask.nii.gz"), 255), resources.TEMPLATE_BRAIN)
    save_file(computed_contrasts(), resources.TEMPLATE_CONTRAST)
    shutil.copyfile(folder / "COPYING", resources.TEMPLATE_T1.with_name("COPYING"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
