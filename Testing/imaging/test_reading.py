import gzip
import tracemalloc
from pathlib import Path

import h5py
import nibabel as nib
import nrrd
import numpy as np
import pytest
import scipy.io
import SimpleITK as sitk

from HippoADLib.errors import RefusalError, UnreadableError
from HippoADLib.imaging import nifti_files, reading
from HippoADLib.imaging.formats import SUFFIXES
from HippoADLib.imaging.image import Image, transform_points
from HippoADLib.imaging.reading import read_image, read_scan
from HippoADLib.imaging.scan_files import files_of_scan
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


@pytest.mark.parametrize(
    "name", ["a.nii", "a.nii.gz", "a.mgz", "a.img", "a.img.gz", "a.nii.bz2", "Müller 測定.NII"]
)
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


@pytest.mark.parametrize("name", ["a.txt", *(f"a{suffix}" for suffix in (*SUFFIXES, ".zip"))])
@pytest.mark.parametrize("content", [b"", b"not an image" * 99, gzip.compress(b"short", mtime=0)])
def test_a_damaged_file_is_named(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableError, match=r"a\."):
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
        write_nrrd(SMALL.with_data((255 * noise).astype(np.uint8)), path)  # which it packs
    else:
        nib.save(nib.Nifti1Image(noise, SMALL.affine), path)
    content = bytearray(path.read_bytes())
    content[-6] ^= 1
    path.write_bytes(content)
    with pytest.raises(UnreadableError, match="damaged"):
        read_scan(path)


@pytest.mark.parametrize("name", ["a.mha", "a.mhd"])
def test_a_metaimage_is_read_in_place_and_never_guessed(name, tmp_path):
    path = tmp_path / name
    sitk.WriteImage(sitk.ReadImage(saved(SMALL, tmp_path / "b.nii")), path)
    assert_same(read_image(path))
    assert files_of_scan(path)[-1].stat().st_size >= SMALL.data.nbytes
    path.write_bytes(path.read_bytes().replace(b"TransformMatrix", b"Comment"))
    with pytest.raises(RefusalError, match="no orientation"):
        read_image(path)


def test_minc_is_read_in_place(tmp_path):
    names = ("zspace", "yspace", "xspace")
    with h5py.File(tmp_path / "a.mnc", "w") as file:
        image = file.create_dataset("minc-2.0/image/0/image", data=SMALL.data)
        image.attrs["dimorder"] = np.bytes_(",".join(names))
        file["minc-2.0/image/0/image-min"], file["minc-2.0/image/0/image-max"] = 0.0, 1.0
        for name, step, start in zip(names, (2, 1.5, -1), (6, 5, 4), strict=True):
            axis = file.create_dataset(f"minc-2.0/dimensions/{name}", data=0)
            axis.attrs.update(step=step, start=start, spacing=np.bytes_("regular__"))
    affine = np.array([[0, 0, -1, 4], [0, 1.5, 0, 5], [2, 0, 0, 6], [0, 0, 0, 1]])
    assert_same(read_image(tmp_path / "a.mnc"), Image(SMALL.data, affine))


def test_par_rec_is_read_as_nibabel_reads_it(tmp_path):
    """nibabel's phantom has three volumes, of which the first is kept."""
    source = Path(nib.__file__).parent / "tests" / "data" / "phantom_EPI_asc_CLEAR_2_1.PAR"
    with source.with_suffix(".REC").open("rb") as voxels:
        files = nib.parrec.PARRECImage.make_file_map({"header": str(source), "image": voxels})
        expected = nib.parrec.PARRECImage.from_file_map(files, mmap=False)
        first = expected.get_fdata()[..., 0]
    with pytest.raises(RefusalError, match="3 volumes"):
        read_image(source)
    lines = source.read_text().replace("dynamics            :   3", "dynamics            :   1")
    kept = [line for line in lines.splitlines() if line[:1] != " " or line.split()[2] == "1"]
    (tmp_path / "a.PAR").write_text("\n".join(kept))
    (tmp_path / "a.REC").write_bytes(source.with_suffix(".REC").read_bytes())
    image = read_image(tmp_path / "a.REC")
    np.testing.assert_allclose(image.data, first, rtol=1e-6)
    np.testing.assert_allclose(image.affine, expected.affine)


def test_spms_matrix_orients_an_analyze_image(tmp_path):
    nib.save(nib.Spm2AnalyzeImage(SMALL.data, SMALL.affine), tmp_path / "a.img")
    assert_same(read_image(tmp_path / "a.hdr"))
    assert [file.suffix for file in files_of_scan(tmp_path / "a.img")] == [".hdr", ".img", ".mat"]
    scipy.io.savemat(tmp_path / "a.mat", {"M": np.eye(4)})
    with pytest.raises(RefusalError, match="no orientation"):
        read_image(tmp_path / "a.img")


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("text", lambda values: " ".join(map(str, values)).encode()),
        ("hex", lambda values: values.tobytes().hex("\n", 8).encode()),
        ("raw\nbyte skip: -1", lambda values: b"before" + values.tobytes()),
        ("raw\nline skip: 1\nbyte skip: 2", lambda values: b"line\nab" + values.tobytes()),
        ("gzip\nbyte skip: 2", lambda values: gzip.compress(b"ab" + values.tobytes())),
    ],
)
def test_nrrd_is_read_in_every_encoding(encoding, body, tmp_path):
    values = np.arange(27) / 4
    (tmp_path / "a.nrrd").write_bytes(NRRD_HEADER.format(3, encoding).encode() + body(values))
    np.testing.assert_array_equal(read_image(tmp_path / "a.nrrd").data.ravel("F"), values)


@pytest.mark.parametrize(("unit", "per_mm"), [("meter", 1e-3), ("micron", 1e3), ("meter", 1)])
def test_lengths_become_millimetres(unit, per_mm, tmp_path):
    image = nib.Nifti1Image(SMALL.data, np.diag([per_mm] * 3 + [1]) @ SMALL.affine)
    image.header.set_xyzt_units(unit)
    nib.save(image, tmp_path / "a.nii")
    assert_same(read_image(tmp_path / "a.nii"))


def test_an_mgz_with_no_orientation_is_not_guessed(tmp_path):
    content = bytearray(nib.MGHImage(SMALL.data, SMALL.affine).to_bytes())
    content[28:30] = bytes(2)
    (tmp_path / "a.mgh").write_bytes(content)
    with pytest.raises(RefusalError, match="no orientation"):
        read_image(tmp_path / "a.mgh")


def test_a_missing_voxel_size_is_not_guessed(tmp_path):
    image = nib.Nifti1Image(SMALL.data, None)
    image.set_qform(np.eye(4), 1)
    content = bytearray(image.to_bytes())
    content[80:84] = bytes(4)
    (tmp_path / "a.nii").write_bytes(content)
    with pytest.raises(RefusalError, match="no valid voxel size"):
        read_image(tmp_path / "a.nii")


def test_header_extensions_are_skipped_and_huge_ones_refused_unread(tmp_path):
    image = nib.Nifti1Image(SMALL.data, SMALL.affine)
    image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"a" * 999))
    content = bytearray(image.to_bytes())
    content[352:356] = np.int32(2**31 - 16).tobytes()
    (tmp_path / "a.nii").write_bytes(content)
    assert_same(read_image(tmp_path / "a.nii"))
    content[108:112] = np.float32(2**31).tobytes()
    (tmp_path / "a.nii").write_bytes(content)
    with pytest.raises(RefusalError, match="extensions take more than"):
        read_image(tmp_path / "a.nii")


@pytest.mark.parametrize("label", ["ce-gad", "ce-Dotarem", "acq-postgad", "acq-MPRAGEgd"])
def test_a_bids_scan_after_contrast_agent_is_refused(label, tmp_path):
    with pytest.raises(RefusalError, match="after contrast agent"):
        read_scan(saved(SMALL, tmp_path / f"sub-1_{label}_T1w.nii"))


@pytest.mark.parametrize("label", ["ce-none", "ce-nogad", "acq-pregad", "acq-space", "ses-post"])
def test_a_plain_bids_scan_is_read(label, tmp_path):
    assert_same(read_scan(saved(SMALL, tmp_path / f"sub-1_{label}_T1w.nii")).image)


@pytest.mark.parametrize("fault", [TypeError, ValueError, RuntimeError, KeyError])
@pytest.mark.parametrize(
    ("module", "step"), [(reading, "gathered"), (nifti_files, "_nifti_affine")]
)
def test_a_fault_of_ours_is_not_called_damage(fault, module, step, tmp_path, monkeypatch):
    def fail(*_):
        raise fault

    monkeypatch.setattr(module, step, fail)
    with pytest.raises(fault):
        read_scan(saved(SMALL, tmp_path / "a.nii"))
