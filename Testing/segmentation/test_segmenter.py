import numpy as np
import pytest

from HippoADLib.imaging.image import Image
from HippoADLib.imaging.reading import read_image
from HippoADLib.results import files
from HippoADLib.segmentation.cleaning import main_piece
from HippoADLib.segmentation.outline import LABELS
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.segment import segment
from Testing.helpers import SAMPLE_CENTRES_MM, centre_of, distances
from Utilities.measure.manual_set import dice, manual_scans


def test_the_samples_hippocampi_are_where_anatomy_puts_them(labels):
    for side, label in LABELS.items():
        assert (
            distances(centre_of(labels.data == label, labels.affine), SAMPLE_CENTRES_MM[side]) < 4
        )


def test_outlines_agree_with_those_drawn_by_hand(data, tmp_path):
    scans = manual_scans(data)
    overlaps = []
    for scan, result in zip(scans, segment([scan.t1 for scan in scans], tmp_path), strict=True):
        found = read_image(tmp_path / result.id / files.LABELS).data
        for side, label in LABELS.items():
            overlaps.append(dice(found == label, scan.mask(side).data))
            assert result.measurements[f"{side}_mm3"] == pytest.approx(
                (found == label).sum(), rel=0.04
            )
    assert np.mean(overlaps) >= 0.85
    assert min(overlaps) >= 0.78


def test_a_slab_is_outlined_but_gets_no_volume(data, tmp_path):
    slab = data / "oasis_slabs" / "images" / "OAS1_0001_MR1.nii.gz"
    (result,) = segment(slab, tmp_path, Options(aligned=True))
    assert result.status == "ok"
    assert set(result.measurements.values()) == {None}
    found = read_image(tmp_path / result.id / files.LABELS)
    assert (
        centre_of(found.data == 17, found.affine)[0]
        < -20
        < 20
        < centre_of(found.data == 53, found.affine)[0]
    )


def test_cleaning_keeps_the_soft_edge_and_drops_the_island():
    share = np.zeros((30, 10, 10))
    share[2:9, 2:8, 2:8], share[3:8, 3:7, 3:7] = 0.3, 1
    expected = share.sum()
    share[25, 5, 5] = 1
    assert main_piece(Image(share, np.eye(4))).data.sum() == pytest.approx(expected, rel=0.03)
