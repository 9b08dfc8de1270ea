"""The labels of FreeSurfer's and HippUnfold's subfields, which together are the hippocampus."""

import re

import numpy as np

from HippoADLib.imaging.image import Image

# What FreeSurfer sums as the whole hippocampus: the subfields, and their head, body and tail.
FREESURFER = frozenset([*range(203, 213), 214, 226, *range(231, 247)])
# In the same files: the alveus, the fissure, and the amygdala's nuclei.
_BESIDE_FREESURFER = frozenset([201, 215, *range(7001, 7021)])
# The subiculum, CA1 to CA4, the dentate gyrus, the SRLM and cysts.
HIPPUNFOLD = frozenset(range(1, 9))
# Other atlases give these numbers to the cortex nearby, so the file's name must agree.
_HIPPUNFOLD_NAME = re.compile("subfields|hippunfold", re.IGNORECASE)


def merged_subfields(labels: Image, name: str) -> tuple[Image, str] | None:
    """The whole hippocampus as label 1, and the tool's name; None for other labels."""
    found = set(np.unique(labels.data).tolist()) - {0}
    if len(found & FREESURFER) > 1 and found <= FREESURFER | _BESIDE_FREESURFER:
        kept, source = FREESURFER, "freesurfer-subfields"
    elif found <= HIPPUNFOLD and _HIPPUNFOLD_NAME.search(name):
        kept, source = HIPPUNFOLD, "hippunfold"
    else:
        return None
    return labels.with_data(np.isin(labels.data, list(kept)).view(np.uint8)), source
