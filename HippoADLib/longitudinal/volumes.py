"""From a deformation to each visit's volume, and to how far its surface has moved."""

import numpy as np

from HippoADLib.imaging.image import Array, Image
from HippoADLib.imaging.resampling import sample
from HippoADLib.longitudinal.deformation import Deformation, boundary_density
from HippoADLib.longitudinal.linear_model import gradient
from HippoADLib.longitudinal.region import Region
from HippoADLib.surfaces.mesh import Mesh, dot, rigid_alignment


def tissue_mm3(region: Region, deformation: Deformation) -> Array:
    """(visits, x, y, z): how much hippocampus each voxel of the mean anatomy stands for."""
    inside, boundary = region.share > 0.001, boundary_density(region.share)
    kept = [axis for axis in range(3) if axis != region.cut_axis]
    tissue = -np.multiply.outer(deformation.rims_mm, boundary)
    for own, shift in zip(tissue, deformation.shifts, strict=True):
        strain = np.array([gradient(shift[axis])[kept][:, inside] for axis in kept])
        jacobian = np.linalg.det(np.moveaxis(strain, -1, 0) + np.eye(len(kept)))
        own[inside] += region.share[inside] * jacobian
    return np.asarray(tissue * region.scanned)


def outward_mm(region: Region, deformation: Deformation, mesh: Mesh) -> Array:
    """(visits, n): how far outside each vertex a visit's surface lies, rigid motion aside."""
    found = []
    for shift, rim_mm in zip(deformation.shifts, deformation.rims_mm, strict=True):
        steps = [sample(Image(along, region.grid.affine), mesh.vertices) for along in shift]
        own = Mesh(mesh.vertices + np.transpose(steps), mesh.faces)
        own = own.moved(rigid_alignment(own.vertices, mesh.vertices))
        found.append(dot(own.vertices - mesh.vertices, mesh.normals) - rim_mm)
    return np.array(found)


def percent_change(first: float, last: float) -> float:
    """Of the mean of the two, so that swapping them only turns the sign (Reuter et al. 2012)."""
    return float(200 * (last - first) / (last + first))
