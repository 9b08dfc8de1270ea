"""How large a change must be to be more than noise. docs/change.md has the measurements."""

import numpy as np

from HippoADLib.imaging.image import Array

# Twice the spread of one side's change between real rescans, whose mismatch is about the typical.
LIMIT_PERCENT, TYPICAL_MISMATCH = 1.5, 0.025
# Rescans reach 0.034. Beyond this limit the error passes a patient's yearly loss.
MAX_MISMATCH = 0.08


def noise_limit_percent(mismatches: Array, voxel_mm: float) -> float:
    """For the change from the first visit to the last. It grows with the two scans' own noise."""
    mismatch = np.sqrt(np.mean(mismatches[[0, -1]] ** 2))
    return float(LIMIT_PERCENT * max(1, mismatch / TYPICAL_MISMATCH) * voxel_mm)
