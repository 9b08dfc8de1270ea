import numpy as np
import pytest

from HippoADLib.cohort.entry import Entry
from HippoADLib.imaging.image import Image
from HippoADLib.imaging.reading import read_image
from HippoADLib.pipeline.examination import load_subject
from HippoADLib.reports.pages import contact_sheet
from HippoADLib.results import files
from HippoADLib.results.result import read_result
from HippoADLib.segmentation.cleaning import main_piece
from HippoADLib.segmentation.outline import LABELS
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.segment import segment
from Testing.helpers import SAMPLE_CENTRES_MM, centre_of, distances, saved
from Utilities.measure.manual_set import dice, manual_scans
from Utilities.segmenter import spoiling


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


@pytest.mark.parametrize("fault", ["coarse", "noisy"])
def test_a_poor_copy_gives_the_same_figures_and_a_larger_error(
    sample, labels, predicted, fault, tmp_path
):
    image = sample.with_data(sample.data / np.median(sample.data[labels.data > 0]))
    if fault == "coarse":
        image = spoiling.coarser(image, 2)
    else:
        image = spoiling.noisy(image, 0.15, np.random.default_rng(0))
    clean, (poor,) = read_result(predicted), predict(saved(image, tmp_path / "scan.nii"), tmp_path)
    for name in ("left_mm3", "right_mm3"):
        assert poor.measurements[name] == pytest.approx(clean.measurements[name], rel=0.03)
    assert poor.score == pytest.approx(clean.score, abs=0.1)
    assert poor.error_percent > clean.error_percent
    sheet = contact_sheet([clean, poor]).decode()
    assert sheet.index(f">{poor.id}<") < sheet.index(f">{clean.id}<")


def test_the_horn_is_fluid_beside_the_hippocampus_and_widens_with_age(data):
    """Aged 28 and 89."""
    horns_mm3 = []
    for name in ("OAS1_0004_MR1", "OAS1_0032_MR1"):
        slab = data / "oasis_slabs" / "images" / f"{name}.nii.gz"
        subject = load_subject(Entry(name, slab, aligned=True))
        outline = subject.outline("right")
        horns_mm3.append(outline.horn_template_mm3)
    assert horns_mm3[1] > 3 * horns_mm3[0]
    horn, tissue = (
        np.median(subject.scan.sample(each.grid).data[each.data > 0.5])
        for each in (outline.horn, outline.share)
    )
    assert horn < 0.6 * tissue
    assert centre_of(outline.horn.data > 0.5, outline.horn.affine)[0] > outline.points[:, 0].mean()


def test_a_slab_is_outlined_but_gets_no_volume(data, tmp_path):
    slab = data / "oasis_slabs" / "images" / "OAS1_0001_MR1.nii.gz"
    (result,) = segment(slab, tmp_path, Options(aligned=True))
    assert result.status == "ok"
    assert result.measurements["left_mm3"] is result.measurements["left_horn_mm3"] is None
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
