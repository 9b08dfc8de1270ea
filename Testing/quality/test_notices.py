from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from HippoADLib.quality.notices import notices
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.segment import segment
from Testing.helpers import saved


def scaled(outline, factor):
    return replace(outline, share=outline.share.with_data(outline.share.data * factor))


def left_between(labels, first_y_mm, last_y_mm):
    """A stretch of the left hippocampus, with a margin."""
    near = ndimage.binary_dilation(labels.data == 17, iterations=2)
    y_mm = labels.grid.points()[..., 1]
    return near & (first_y_mm < y_mm) & (y_mm < last_y_mm)


def test_a_healthy_person_gets_none(subject):
    assert not list(notices(subject.segmentation.outlines))


@pytest.mark.parametrize(
    ("part", "lost_y_mm"), [("head", (-17, 20)), ("body", (-26, -19)), ("tail", (-60, -31))]
)
def test_a_missing_part_is_named(subject, part, lost_y_mm):
    outline = subject.outline("right")
    y_mm = outline.share.grid.points()[..., 1]
    (notice,) = notices({"right": scaled(outline, (y_mm < lost_y_mm[0]) | (y_mm > lost_y_mm[1]))})
    assert "right hippocampus is missing" in notice and f"its {part}" in notice


def test_a_resection_is_measured_and_the_message_says_so(sample, labels, tmp_path):
    """Simulated: fluid takes the place of the left head."""
    removed = left_between(labels, -18, np.inf)
    scan = sample.with_data(np.where(removed, 22, sample.data))
    (result,) = segment(saved(scan, tmp_path / "scan.nii"), tmp_path)
    assert result.status == "ok", result.message
    assert "left hippocampus is missing" in result.message
    assert "asymmetry" in result.message and "smaller than the right" in result.message


@pytest.mark.parametrize(("part", "lost_y_mm"), [("head", (-20, 20)), ("body", (-27, -19))])
def test_a_cavity_does_not_count_as_hippocampus(part, lost_y_mm, sample, labels, tmp_path):
    """Simulated, with fluid that is bright enough for the network to outline it."""
    left, removed = labels.data == 17, left_between(labels, *lost_y_mm)
    scan = sample.with_data(np.where(removed, 0.4 * np.median(sample.data[left]), sample.data))
    (result,) = predict(saved(scan, tmp_path / "scan.nii"), tmp_path)
    assert result.status == "ok" and f"at its {part}" in result.message, result.message
    remaining_mm3 = (left & ~removed).sum() * labels.grid.voxel_mm3
    assert result.measurements["left_mm3"] == pytest.approx(remaining_mm3, rel=0.06)


def test_what_is_left_of_a_large_resection_is_refused(sample, labels, tmp_path):
    """Simulated: over half of the left hippocampus is gone."""
    removed = left_between(labels, -25, np.inf)
    fluid = 0.4 * np.median(sample.data[labels.data == 17])
    scan = sample.with_data(np.where(removed, fluid, sample.data))
    (result,) = segment(saved(scan, tmp_path / "scan.nii"), tmp_path)
    assert result.status == "refused" and not result.measurements
    assert "left" in result.message and "surgery" in result.message
