"""The surface of a label by marching cubes."""

import numpy as np
from scipy import ndimage
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from HippoADLib.imaging.image import Image, scale_and_shift
from HippoADLib.surfaces.mesh import Mesh, neighbour_mean
from HippoADLib.surfaces.polydata import from_polydata


def marching_cubes(share: Image, blur_voxels: float = 0.0) -> Mesh:
    """Where `share`, which runs from 0 outside to 1 inside, crosses one half."""
    values = ndimage.gaussian_filter(np.pad(share.data.astype(np.float32), 2), blur_voxels)
    volume, cubes = vtkImageData(), vtkFlyingEdges3D()
    volume.SetDimensions(*values.shape)
    volume.GetPointData().SetScalars(numpy_to_vtk(values.ravel(order="F"), deep=True))
    cubes.SetInputData(volume)
    cubes.SetValue(0, 0.5)
    cubes.ComputeNormalsOff()
    cubes.Update()
    mesh = from_polydata(cubes.GetOutput())
    return mesh.moved(share.affine @ scale_and_shift(shift=-2)).facing_outward()


def laplacian_smoothed(mesh: Mesh, iterations: int = 4) -> Mesh:
    """Each vertex moves half way to the mean of its neighbours, which removes the voxels' steps."""
    vertices, mean = mesh.vertices, neighbour_mean(mesh.faces)
    for _ in range(iterations):
        vertices = (vertices + mean @ vertices) / 2
    return Mesh(vertices, mesh.faces)
