import re

import nibabel as nib
import numpy as np
from scipy.spatial.transform import Rotation

from HippoADLib.imaging.image import Image, scale_and_shift, transform_points
from HippoADLib.imaging.writing import write_nifti

# Colin27 lies in MNI space, where anatomy puts the middle of each hippocampus near these points.
SAMPLE_CENTRES_MM = {"left": np.array([-26, -21, -14]), "right": np.array([26, -21, -14])}


def motion(degrees=(0, 0, 0), shift=0.0, scale=1.0):
    matrix = scale_and_shift(shift=shift)
    matrix[:3, :3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix() * scale
    return matrix


def stored_as(image, axes):
    """The same image with its voxels in another order, such as "LIA"."""
    orientations = nib.orientations
    turn = orientations.ornt_transform(
        nib.io_orientation(image.affine), orientations.axcodes2ornt(axes)
    )
    affine = image.affine @ orientations.inv_ornt_aff(turn, image.data.shape)
    return Image(np.ascontiguousarray(orientations.apply_orientation(image.data, turn)), affine)


def saved(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_nifti(image, path)
    return path


def centre_of(mask, affine):
    return transform_points(affine, np.argwhere(mask).mean(0))


def distances(a, b):
    return np.linalg.norm(np.asarray(a) - b, axis=-1)


def write_as_first(mesh, grid, path):
    """For an image stored RAS, whose first axis FSL counts from the far end."""
    i, j, k = transform_points(np.linalg.inv(grid.affine), mesh.vertices).T
    points = np.c_[grid.shape[0] - 1 - i, j, k] * grid.spacing_mm
    lines = [
        "# vtk DataFile Version 3.0",
        "mesh",
        "ASCII",
        "DATASET POLYDATA",
        f"POINTS {len(points)} float",
    ]
    lines += [" ".join(map(str, point)) for point in points]
    lines += [
        f"POLYGONS {len(mesh.faces)} {4 * len(mesh.faces)}",
        *(f"3 {a} {b} {c}" for a, b, c in mesh.faces),
    ]
    path.write_text("\n".join(lines) + "\n")


def page_text(path):
    """A report without its pictures, whose encoding holds any short word by chance."""
    return re.sub(r'"data:[^"]*"', "", path.read_text(encoding="utf-8"))
