import gzip
import tracemalloc

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk

from HippoADLib.errors import RefusalError, UnreadableError
from HippoADLib.imaging import reading
from HippoADLib.imaging.image import Image, transform_points
from HippoADLib.imaging.reading import read_image, read_scan
from HippoADLib.imaging.writing import write_nrrd, write_transform
from Testing.helpers import motion, saved

SMALL = Image(
    np.random.default_rng(0).random((5, 6, 7), np.float32),
    motion((10, -20, 30), (4, 5, 6), (-1, 1.5, 2)),
)
NRRD_HEADER = (
    "NRRD0004\ntype: double\ndimension: 3\nsizes: {0} {0} {0}\nencoding: {1}\nendian: little\n"
    "space: RAS\nspace directions: (1,0,0) (0,1,0) (0,0,1)\n\n"
)


def assert_same(image, expected=SMALL):
    np.testing.assert_array_equal(image.data, expected.data)
    np.testing.assert_allclose(image.affine, expected.affine, atol=1e-4)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mgz", "a.img", "Müller 測定.NII"])
def test_what_nibabel_wrote_is_read_in_place(name, tmp_path):
    nib.save(nib.Nifti1Image(SMALL.data, SMALL.affine), tmp_path / name)
    assert_same(read_image(tmp_path / name))


def test_nrrd_agrees_with_itk_in_both_directions(tmp_path):
    sitk.WriteImage(sitk.ReadImage(saved(SMALL, tmp_path / "a.nii")), tmp_path / "itk.nrrd")
    assert_same(read_image(tmp_path / "itk.nrrd"))
    write_nrrd(SMALL, tmp_path / "own.nrrd")
    sitk.WriteImage(sitk.ReadImage(tmp_path / "own.nrrd"), tmp_path / "b.nii")
    assert_same(read_image(tmp_path / "b.nii"))


def test_itk_reads_the_transform_as_template_to_scan_in_lps(tmp_path):
    write_transform(SMALL.affine, tmp_path / "a.tfm")
    in_template = transform_points(SMALL.affine, (1, 2, 3)) * (-1, -1, 1)
    found = sitk.ReadTransform(tmp_path / "a.tfm").TransformPoint(in_template)
    np.testing.assert_allclose(found, (-1, -2, 3))


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mgz", "a.nrrd", "a.txt"])
@pytest.mark.parametrize("content", [b"", b"not an image" * 99, gzip.compress(b"short")])
def test_a_damaged_file_is_named(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableError, match=name):
        read_image(tmp_path / name)


@pytest.mark.parametrize(
    ("sform", "qform", "cause"),
    [(None, None, "no orientation"), (np.eye(4), np.diag([-1, 1, 1, 1]), "which side is left")],
)
def test_an_unknown_left_is_refused(sform, qform, cause, tmp_path):
    image = nib.Nifti1Image(SMALL.data, None)
    image.set_sform(sform, int(sform is not None))
    image.set_qform(qform, int(qform is not None))
    nib.save(image, tmp_path / "a.nii")
    with pytest.raises(RefusalError, match=cause):
        read_image(tmp_path / "a.nii")


def test_a_lying_header_is_refused_unread(tmp_path):
    header = nib.Nifti1Image(SMALL.data, SMALL.affine).header
    header.set_data_shape((20000, 20000, 20000))
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(1000))
    with pytest.raises(RefusalError, match="the limit is"):
        read_image(tmp_path / "a.nii")


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd"])
def test_a_header_that_claims_more_than_its_file_holds_allocates_little(name, tmp_path):
    header = nib.Nifti1Image(SMALL.data.astype(float), SMALL.affine).header
    header.set_data_shape((400, 400, 400))
    content = header.binaryblock + bytes(1000)
    if name == "a.nrrd":
        content = NRRD_HEADER.format(400, "raw").encode() + bytes(1000)
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    tracemalloc.start()
    with pytest.raises(UnreadableError, match="cut short"):
        read_scan(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 2**20


def test_a_gzip_bomb_is_not_unpacked(tmp_path):
    bomb = gzip.compress(bytes(2**24)) * 200
    (tmp_path / "small.nrrd").write_bytes(NRRD_HEADER.format(4, "gzip").encode() + bomb)
    assert read_image(tmp_path / "small.nrrd").data.shape == (4, 4, 4)
    (tmp_path / "large.nrrd").write_bytes(NRRD_HEADER.format(700, "gzip").encode() + bomb)
    with pytest.raises(RefusalError, match="spans 700 by 700 by 700 mm"):
        read_scan(tmp_path / "large.nrrd")


def test_a_large_scan_is_averaged_while_it_is_read(tmp_path, monkeypatch):
    fine = Image(np.random.default_rng(0).random((10, 12, 17), np.float32), motion(scale=0.3))
    monkeypatch.setattr(reading, "WHOLE_VOXELS", 100)
    monkeypatch.setattr(reading, "SLAB_VOXELS", 700)
    scan = read_scan(saved(fine, tmp_path / "a.nii.gz"))
    image = scan.image
    assert scan.grid.shape == fine.data.shape
    assert image.data[1, 2, 4] == pytest.approx(fine.data[3:6, 6:9, 12:15].mean())
    np.testing.assert_allclose(
        image.grid.points()[1, 2, 4], fine.grid.points()[4, 7, 13], atol=1e-5
    )


@pytest.mark.parametrize("axes", ["ASL", "LIA", "RPS"])
def test_stated_axes_serve_only_where_the_header_has_none(axes, tmp_path):
    nib.save(nib.AnalyzeImage(SMALL.data, np.diag([1, 1.5, 2, 1])), tmp_path / "a.img")
    with pytest.raises(RefusalError, match="--axes"):
        read_scan(tmp_path / "a.img")
    image = read_scan(tmp_path / "a.img", axes).image
    assert nib.aff2axcodes(image.affine) == tuple(axes)
    assert image.grid.spacing_mm.tolist() == [1, 1.5, 2]
    assert_same(read_scan(saved(SMALL, tmp_path / "b.nii"), axes).image)


@pytest.mark.parametrize("kind", ["u1", "i1", ">i2", "u2", "i4", "i8", "f4", ">f8"])
@pytest.mark.parametrize(
    ("name", "encoding"), [("a.nrrd", "gzip"), ("a.nrrd", "bzip2"), ("a.nhdr", "raw")]
)
def test_nrrd_is_read_as_pynrrd_wrote_it(kind, name, encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "SLAB_VOXELS", 60)
    values = (SMALL.data * 100).astype(kind)
    header = {"space": "RAS", "space directions": np.eye(3), "encoding": encoding}
    nrrd.write(str(tmp_path / name), values, header)
    np.testing.assert_array_equal(read_image(tmp_path / name).data, values)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.mgz", "a.nrrd"])
def test_a_wrong_checksum_is_damage(name, tmp_path):
    path, noise = tmp_path / name, np.random.default_rng(0).random((40, 40, 40), np.float32)
    if name == "a.nrrd":
        write_nrrd(SMALL.with_data(noise), path)
    else:
        nib.save(nib.Nifti1Image(noise, SMALL.affine), path)
    content = bytearray(path.read_bytes())
    content[-6] ^= 1
    path.write_bytes(content)
    with pytest.raises(UnreadableError, match="damaged"):
        read_scan(path)
