"""A run adds to its folder. What is still valid is kept, and what is replaced is set aside."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from HippoADLib import resources
from HippoADLib.execution.listener import Listener
from HippoADLib.imaging.reading import read_image
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.folder import changed_files
from HippoADLib.results.listing import read_rows
from HippoADLib.results.result import read_result
from HippoADLib.surfaces.polydata import read_scalars
from HippoADLib.workflows.extract import extract
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.segment import segment
from Testing.helpers import motion, saved

ALIGNED = Options(aligned=True)
SAMPLE = resources.SAMPLE_SCAN


class Notes(Listener):
    text = ""

    def note(self, text):
        self.text += text


@pytest.fixture
def folder(predicted, tmp_path):
    """A copy of the sample's result."""
    return shutil.copytree(predicted, tmp_path / predicted.name)


@pytest.fixture(scope="module")
def scans(outside):
    return sorted(outside.parent.glob("scans/*"))


def test_the_table_and_the_contact_sheet_cover_the_folder(scans, tmp_path):
    a, b, c = scans[:3]
    out, bad = tmp_path / "out", tmp_path / "bad.nii"
    bad.write_text("no scan")
    for scan in (c, bad, b, a):
        segment(scan, out, ALIGNED)
    assert [row["input"] for row in read_rows(out)] == list(map(str, (c, bad, b, a)))
    segment([a, c], out, ALIGNED)
    rows = read_rows(out)
    assert [row["input"] for row in rows] == list(map(str, (a, bad, b, c)))
    assert [row["status"] for row in rows] == ["ok", "failed", "ok", "ok"]
    assert all(row["id"] in (out / "contact_sheet.html").read_text() for row in rows)


def test_segment_and_extract_keep_an_earlier_score(folder):
    first, out = read_result(folder), folder.parent
    saliency = read_scalars(folder / "mesh_left.vtp")["Saliency"]
    assert segment(SAMPLE, out) == [first]
    (second,) = segment(SAMPLE, out, Options(save_images=True))
    assert first.files.items() < second.files.items() and second.score == first.score
    assert not list(out.glob("earlier*"))

    (third,) = extract(SAMPLE, out, recipe=Recipe(scaling="paper"))
    assert third.predictions == first.predictions and set(third.files) == set(second.files)
    np.testing.assert_array_equal(read_scalars(folder / "mesh_left.vtp")["Saliency"], saliency)
    assert read_result(out / "earlier-1" / folder.name) == second
    assert float(read_rows(out)[0]["score"]) == first.score


def test_a_mistaken_option_leaves_a_good_result_in_place(sample, tmp_path):
    scan = saved(sample.moved(motion((15, 0, 0), (0, 8, 10))), tmp_path / "t1.nii")
    (good,) = segment(scan, tmp_path)
    (refused,) = segment(scan, tmp_path, ALIGNED, listener=(notes := Notes()))
    assert refused.status == "refused" and "keeps its earlier result" in notes.text
    assert read_result(tmp_path / good.id) == good
    (row,) = read_rows(tmp_path)
    assert float(row["left_mm3"]) == good.measurements["left_mm3"]
    assert refused.message in row["message"]


def test_another_scan_at_the_same_path_sets_the_first_aside(scans, tmp_path):
    scan, out = shutil.copy(scans[0], tmp_path / "t1.nii.gz"), tmp_path / "out"
    (first,) = segment(scan, out, ALIGNED)
    (out / "t1" / "notes.txt").write_text("about the first")
    shutil.copy(scans[1], scan)
    (second,) = segment(scan, out, ALIGNED, listener=(notes := Notes()))
    kept = out / "earlier-1" / "t1"
    assert str(kept) in notes.text and (kept / "notes.txt").exists()
    assert read_result(kept) == first != second and not changed_files(kept, first)


def test_an_outline_that_is_edited_in_place_is_used_and_stays_in_force(folder):
    first, out, path = read_result(folder), folder.parent, folder / "hippocampus.nii.gz"
    labels = read_image(path)
    grown = ndimage.binary_dilation(labels.data == 17)
    edited = saved(labels.with_data(np.where(grown, 17, labels.data)), path).read_bytes()

    (corrected,) = predict(SAMPLE, out, Options(segmentation=path))
    assert corrected.status == "ok" and path.read_bytes() == edited
    assert corrected.measurements["left_mm3"] == pytest.approx(grown.sum(), abs=1)
    assert corrected.measurements["right_mm3"] == first.measurements["right_mm3"]
    (row,) = read_rows(out)
    assert (row["segmentation_source"], row["corrected"]) == ("built-in", "yes")
    assert read_result(out / "earlier-1" / folder.name) == first

    assert predict(SAMPLE, out, Options(segmentation=path)) == segment(SAMPLE, out) == [corrected]
    path.unlink()
    assert segment(SAMPLE, out)[0].measurements == first.measurements


def test_another_tools_outline_is_not_taken_for_a_correction(data, tmp_path):
    subject = next((data / "freesurfer").glob("sub-*"))
    options = Options(segmentation=shutil.copy(subject / "mri" / "aseg.mgz", tmp_path / "x.mgz"))
    assert segment(subject, tmp_path, options)[0].segmentation["source"] == "label-map"
    (stated,) = segment(subject, tmp_path, replace(options, corrected=True))
    assert (stated.segmentation["source"], stated.segmentation["corrected"]) == ("built-in", True)


def test_a_scan_that_was_moved_keeps_its_row_and_its_score(folder, tmp_path):
    first, gone = read_result(folder), tmp_path / "gone" / SAMPLE.name
    (folder / "result.json").write_bytes(replace(first, input=str(gone)).to_bytes())
    (second,) = segment(SAMPLE, folder.parent)
    assert (second.id, second.input, second.score) == (first.id, first.input, first.score)
    assert len(read_rows(folder.parent)) == 1 and not list(folder.parent.glob("earlier*"))
