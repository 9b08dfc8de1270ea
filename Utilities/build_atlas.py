"""Build Resources/Template/neighbours.nii.gz: each voxel's commonest structure in 38 hemispheres.

Usage: python -m Utilities.build_atlas DATA/head_label_maps
"""

import sys
from pathlib import Path

import numpy as np
from scipy import ndimage

from HippoADLib import resources
from HippoADLib.imaging.atlas import STRUCTURES
from HippoADLib.imaging.image import Image
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import SIDES
from HippoADLib.imaging.writing import write_nifti
from HippoADLib.representations.recipe import PAPER_BOX
from Utilities.segmenter import tissues

# The horn is a slit in a different place in each person, so it would lose nearly every vote.
HORN_WEIGHT = 2.0


def main(folder: Path) -> None:
    votes = np.zeros((len(STRUCTURES), *PAPER_BOX.shape))
    for file in sorted(folder.glob("*.nii.gz")):
        labels = read_image(file)
        placed = tissues.in_template_space(tissues.tissue_map(labels, tissues.HEAD_LABELS))
        for side in SIDES:
            own = resample(Image(labels.data, placed.affine), PAPER_BOX.grid(side), order=0).data
            found = np.stack([np.isin(own, numbers) for numbers in STRUCTURES.values()])
            found[0] = ~found.any(0)
            votes += found
    votes[list(STRUCTURES).index("temporal horn")] *= HORN_WEIGHT
    winners = ndimage.gaussian_filter(votes, 0.7, axes=(1, 2, 3)).argmax(0).astype(np.uint8)
    write_nifti(Image(winners, PAPER_BOX.grid("left").affine), resources.ATLAS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
