"""Distances between two surfaces, by VTK's point-to-triangle search."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkDoubleArray
from vtkmodules.vtkFiltersCore import vtkImplicitPolyDataDistance

from HippoADLib.imaging.image import Array
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.polydata import to_polydata


def distances_mm(points: Array, mesh: Mesh) -> Array:
    search, found = vtkImplicitPolyDataDistance(), vtkDoubleArray()
    search.SetInput(to_polydata(mesh))
    search.FunctionValue(numpy_to_vtk(points, deep=True), found)
    return np.asarray(np.abs(vtk_to_numpy(found)))


def both_ways_mm(first: Mesh, second: Mesh) -> Array:
    return np.concatenate(
        [distances_mm(first.vertices, second), distances_mm(second.vertices, first)]
    )
