"""FSL FIRST's meshes."""

from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy

from HippoADLib.errors import UnreadableError, reading
from HippoADLib.imaging.image import Grid, Image, scale_and_shift
from HippoADLib.imaging.resampling import upright_grid
from HippoADLib.surfaces.mesh import Mesh, is_closed
from HippoADLib.surfaces.polydata import from_polydata, to_polydata


def read_first_mesh(path: Path, image: Grid) -> Mesh:
    """In RAS millimetres. `image` is the grid of FIRST's input, in the order that it was stored.

    The file holds FSL's scaled voxel coordinates, in which the first axis always runs leftward.
    """
    from vtkmodules.vtkIOLegacy import vtkPolyDataReader

    reader = vtkPolyDataReader()
    reader.AddObserver("ErrorEvent", lambda *_: None)  # keeps VTK from printing its own message
    with reading(path, UnicodeDecodeError):
        reader.SetInputString(path.read_text(encoding="ascii"))
    reader.ReadFromInputStringOn()
    reader.Update()
    data = reader.GetOutput()
    if not data.GetNumberOfPolys() or not is_closed((mesh := from_polydata(data)).faces):
        raise UnreadableError("not a closed mesh as FIRST writes it", "Run FIRST again", path)
    to_voxels = scale_and_shift(1 / image.spacing_mm)
    if np.linalg.det(image.affine) > 0:
        to_voxels = scale_and_shift((-1, 1, 1), (image.shape[0] - 1, 0, 0)) @ to_voxels
    return mesh.moved(image.affine @ to_voxels).facing_outward()


def filled(mesh: Mesh, spacing_mm: float = 0.7) -> Image:
    """The mask of what a mesh encloses."""
    from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil

    grid = upright_grid(np.r_[mesh.vertices - 2, mesh.vertices + 2], spacing_mm)
    stencil, paint = vtkPolyDataToImageStencil(), vtkImageStencilToImage()
    stencil.SetInputData(to_polydata(mesh.moved(np.linalg.inv(grid.affine))))
    stencil.SetOutputWholeExtent(*(end for size in grid.shape for end in (0, size - 1)))
    paint.SetInputConnection(stencil.GetOutputPort())
    paint.Update()
    inside = vtk_to_numpy(paint.GetOutput().GetPointData().GetScalars())
    return Image(inside.reshape(grid.shape, order="F") > 0, grid.affine)
