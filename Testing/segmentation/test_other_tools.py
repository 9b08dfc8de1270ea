import nrrd
import numpy as np
import pytest

from HippoADLib import resources
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.image import Grid, transform_points
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import resample, sample, smooth
from HippoADLib.segmentation.first import filled, read_first_mesh
from HippoADLib.segmentation.other_tools import read_segmentation
from HippoADLib.segmentation.tool_files import files_of_segmentation
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.template_mesh import load_template_mesh
from HippoADLib.workflows.extract import extract
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.segment import segment
from Testing.helpers import distances, motion, saved, stored_as, write_as_first


@pytest.fixture
def read(subject):
    return lambda path: read_segmentation(
        path, subject.stored, subject.scan.scan_to_template, subject.segmentation
    )


def assert_like_built_in(segmentation, subject, sides=("left", "right")):
    assert tuple(segmentation.outlines) == sides
    for side, outline in segmentation.outlines.items():
        expected = subject.outline(side)
        assert outline.template_mm3 == pytest.approx(expected.template_mm3, rel=0.04)
        assert distances(outline.points.mean(0), expected.points.mean(0)) < 0.5


def relabelled(labels, left, right):
    return labels.with_data(
        ((labels.data == 17) * left + (labels.data == 53) * right).astype(np.int16)
    )


@pytest.mark.parametrize("numbers", [(17, 53), (1, 1), (2, 1), (255, 255), (20, 21)])
def test_any_numbering_is_understood(read, subject, labels, numbers, tmp_path):
    image = relabelled(labels, *numbers)
    if 17 not in numbers:
        image.data[85:95, 100:110, 100:110] = 17  # another atlas's 17, elsewhere
    found = read(saved(stored_as(image, "LIA"), tmp_path / "mask.nii"))
    assert found.source == "label-map"
    assert_like_built_in(found, subject)


def test_any_grid_and_one_side_alone_are_understood(read, subject, labels, tmp_path):
    grid = Grid((90, 110, 110), motion((10, 0, 5), (-50, -55, -60), 0.7))
    found = read(saved(resample(relabelled(labels, 17, 0), grid, order=0), tmp_path / "mask.nii"))
    assert_like_built_in(found, subject, ("left",))


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("aseg.mgz", "freesurfer"),
        ("aparc.DKTatlas+aseg.deep.mgz", "fastsurfer"),
        ("synthseg.mgz", "synthseg"),
    ],
)
def test_a_subject_folder_names_its_tool(read, labels, name, source, tmp_path):
    saved(labels, tmp_path / "mri" / name)
    assert read(tmp_path).source == source


def slicer_segmentation(labels, names, path):
    """Two layers, as Slicer stores overlapping segments: a region around both, then the sides."""
    layers = np.stack(
        [smooth(relabelled(labels, 99, 99), 2).data > 0, relabelled(labels, 1, 2).data]
    )
    header = {
        "space": "right-anterior-superior",
        "space directions": np.vstack([np.full(3, np.nan), labels.affine[:3, :3].T]),
        "space origin": labels.affine[:3, 3],
    }
    for index, (name, layer, label) in enumerate(zip(names, (0, 1, 1), (1, 1, 2), strict=True)):
        fields = {"ID": index, "Name": name, "Layer": layer, "LabelValue": label}
        header |= {f"Segment{index}_{key}": str(value) for key, value in fields.items()}
    nrrd.write(str(path), layers.astype(np.uint8), header, compression_level=1)
    return path


def test_a_slicer_segmentation_is_read_by_name(read, subject, labels, tmp_path):
    path = tmp_path / "a.seg.nrrd"
    assert_like_built_in(
        read(
            slicer_segmentation(
                labels, ("Parahippocampal", "hippocampus L", "Right Hippocampus"), path
            )
        ),
        subject,
    )
    with pytest.raises(HippoADError, match="named for the other side lies on the left"):
        read(slicer_segmentation(labels, ("Region", "Right hippocampus", "Left hippocampus"), path))


def test_segments_of_one_hippocampus_are_joined(read, subject, labels, tmp_path):
    tail = (labels.data == 17) & (labels.grid.points()[..., 1] < -33)
    parts = labels.with_data(np.where(tail, 53, (labels.data == 17) * 17))
    names = ("Region", "Left hippocampus", "Left hippocampus tail")
    assert_like_built_in(
        read(slicer_segmentation(parts, names, tmp_path / "a.seg.nrrd")), subject, ("left",)
    )


def test_a_named_outline_is_used_where_the_segmenter_fails(sample, labels, tmp_path):
    scan = sample.with_data(
        np.where(smooth(relabelled(labels, 99, 0), 2).data > 0, 25, sample.data)
    )
    outline = slicer_segmentation(
        labels, ("Region", "Left hippocampus", "Right hippocampus"), tmp_path / "a.seg.nrrd"
    )
    (result,) = segment(saved(scan, tmp_path / "a.nii"), tmp_path, Options(segmentation=outline))
    assert result.measurements["left_mm3"] == pytest.approx((labels.data == 17).sum(), abs=1)


def test_a_first_mesh_that_is_off_its_label_is_refused(subject, labels, tmp_path):
    vertices = subject.outline("left").mesh.moved(subject.scan.template_to_scan).vertices[:732]
    mesh = Mesh(vertices + 5, load_template_mesh().coarse.faces)
    write_as_first(mesh, subject.stored, tmp_path / "s1-L_Hipp_first.vtk")
    saved(labels, tmp_path / "s1_all_fast_firstseg.nii.gz")
    (result,) = segment(resources.SAMPLE_SCAN, tmp_path / "out", Options(segmentation=tmp_path))
    assert "does not lie on its label" in result.message


def in_two_parts(labels):
    front = labels.grid.points()[..., 1] > -34
    return labels.with_data(((labels.data > 0) * (1 + front)).astype(np.uint8))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda labels: relabelled(labels, 53, 17), "does not lie on this scan's left"),
        (lambda labels: labels.moved(motion(shift=(0, 3, 5))), "does not lie on this scan's left"),
        (lambda labels: relabelled(labels, 0, 0), "no label lies where"),
        (lambda labels: labels.cropped(np.s_[0:181, 96:217, 0:181]), "edge of the label map"),
        (lambda labels: labels.with_data(relabelled(labels, 1, 1).data[::-1]), "flipped"),
        (in_two_parts, "more than one label"),
        (lambda _: read_image(resources.SAMPLE_SCAN), "grey values"),
    ],
)
def test_a_wrong_segmentation_is_refused(labels, change, cause, tmp_path):
    options = Options(segmentation=saved(change(labels), tmp_path / "mask.nii"))
    (result,) = segment(resources.SAMPLE_SCAN, tmp_path / "out", options)
    assert result.status == "refused"
    assert cause in result.message


def test_freesurfers_own_voxels_are_measured_and_written(data, tmp_path):
    folder = data / "freesurfer" / "sub-0001"
    (result,) = extract(folder, tmp_path, Options(segmentation=folder))
    assert (result.id, result.segmentation["source"]) == ("sub-0001", "freesurfer")
    assert result.measurements["left_mm3"] == pytest.approx(4418, abs=1)
    aseg, written = (
        read_image(folder / "mri" / "aseg.mgz"),
        read_image(tmp_path / result.id / "hippocampus.nii.gz"),
    )
    np.testing.assert_array_equal(written.data == 17, aseg.data == 17)


def test_a_real_first_mesh_lies_on_its_thalamus_in_either_storage(data):
    image, path = (
        read_image(data / "fsl_first" / "mesh_ref.nii.gz"),
        data / "fsl_first" / "mesh_l_thal.vtk",
    )
    mesh = read_first_mesh(path, image.grid)
    flipped = stored_as(image, "RAS")
    assert np.linalg.det(image.affine) < 0 < np.linalg.det(flipped.affine)
    np.testing.assert_allclose(
        read_first_mesh(path, flipped.grid).vertices, mesh.vertices, atol=1e-4
    )
    assert 6000 < mesh.volume_mm3 < 12000
    # Only in its right place is the thalamus one even tissue.
    inside = filled(mesh)
    points = transform_points(inside.affine, np.argwhere(inside.data))
    floats = image.with_data(image.data.astype(float))
    spread = sample(floats, points).std()
    assert all(
        sample(floats, points + step).std() > spread for step in ((5, 0, 0), (0, 0, 5), (0, -5, 0))
    )


@pytest.mark.parametrize("with_labels", [True, False])
def test_firsts_own_vertices_are_kept_and_subdivided(read, subject, labels, with_labels, tmp_path):
    order = np.random.default_rng(0).permutation(732)
    faces = np.argsort(order)[load_template_mesh().coarse.faces]
    coarse = {side: subject.outline(side).mesh.vertices[order] for side in ("left", "right")}
    for side, vertices in coarse.items():
        mesh = Mesh(vertices, faces).moved(subject.scan.template_to_scan)
        write_as_first(mesh, subject.stored, tmp_path / f"s1-{side[0].upper()}_Hipp_first.vtk")
    if with_labels:
        saved(labels, tmp_path / "s1_all_fast_firstseg.nii.gz")
    found = read(tmp_path)
    assert found.source == "first"
    assert_like_built_in(found, subject)
    for side, outline in found.outlines.items():
        assert len(outline.mesh.vertices) == 2922
        assert outline.mesh.volume_mm3 > 0
        assert outline.topology != subject.outline(side).topology
        np.testing.assert_allclose(outline.mesh.vertices[:732], coarse[side], atol=1e-3)
    (result,) = extract(resources.SAMPLE_SCAN, tmp_path / "out", Options(segmentation=tmp_path))
    assert result.status == "ok", result.message


@pytest.mark.parametrize(
    ("name", "sides", "numbers", "source"),
    [
        ("{}.hippoAmygLabels-T1.v21.mgz", ("lh", "rh"), (226, 233, 237), "freesurfer-subfields"),
        ("sub-1_hemi-{}_desc-subfields_dseg.nii", "LR", (1, 2, 7), "hippunfold"),
    ],
)
def test_subfields_are_merged(read, subject, labels, name, sides, numbers, source, tmp_path):
    box = labels.cropped(np.s_[40:140, 70:140, 30:95])
    for side, label in zip(sides, (17, 53), strict=True):
        parts = np.resize(np.repeat(numbers, 5), box.data.shape[1])[:, None] * (box.data == label)
        if numbers[0] > 200:
            parts[15:85, 62:68, 15:25], parts[20:80, 20:40, 50:52] = 7001, 215
        saved(box.with_data(parts.astype(np.int32)), tmp_path / name.format(side))
    found = read(tmp_path / name.format(sides[1]))
    assert found.source == source
    assert_like_built_in(found, subject)
    assert len(files_of_segmentation(tmp_path / name.format(sides[1]))) == 2


@pytest.mark.parametrize(("top", "kind"), [(1, np.float32), (255, np.uint8)])
def test_a_soft_mask_is_cut_at_one_half(read, subject, labels, top, kind, tmp_path):
    box = labels.cropped(np.s_[40:140, 70:140, 30:95])
    soft = smooth(box.with_data((box.data > 0).astype(np.float32)), 0.6)
    path = saved(soft.with_data((soft.data * top).astype(kind)), tmp_path / "a.nii")
    assert_like_built_in(read(path), subject)


def test_firsts_corrected_mask_outranks_its_mesh(read, subject, labels, tmp_path):
    vertices = subject.outline("left").mesh.moved(subject.scan.template_to_scan).vertices[:732]
    shrunk = Mesh(0.9 * vertices + 0.1 * vertices.mean(0), load_template_mesh().coarse.faces)
    write_as_first(shrunk, subject.stored, tmp_path / "s1-L_Hipp_first.vtk")
    corrected = saved(relabelled(labels, 17, 0), tmp_path / "s1-L_Hipp_corr.nii")
    for path in (tmp_path / "s1-L_Hipp_first.vtk", corrected):
        found = read(path)
        assert (found.source, len(found.outlines["left"].mesh.vertices)) == ("first", 2922)
        assert_like_built_in(found, subject, ("left",))
    assert corrected in files_of_segmentation(tmp_path)
