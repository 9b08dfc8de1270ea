"""Meshes to and from VTK. Files are in LPS and say so, as Slicer writes them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

from HippoADLib.imaging.image import RAS_TO_LPS, Array, transform_points
from HippoADLib.surfaces.mesh import Mesh


def from_polydata(data: vtkPolyData) -> Mesh:
    vertices = vtk_to_numpy(data.GetPoints().GetData()).astype(float)
    faces = vtk_to_numpy(data.GetPolys().GetConnectivityArray()).astype(np.intp)
    return Mesh(vertices, faces.reshape(-1, 3))


def to_polydata(mesh: Mesh) -> vtkPolyData:
    data = _points(mesh.vertices)
    data.SetPolys(_cells(mesh.faces))
    return data


def write_mesh(mesh: Mesh, scalars: Mapping[str, Array], path: Path) -> None:
    in_lps = mesh.moved(RAS_TO_LPS)
    data = to_polydata(in_lps)
    _add(data, {"Normals": in_lps.normals, **scalars})
    data.GetPointData().SetActiveNormals("Normals")
    _write(data, path)


def write_point_cloud(points: Array, scalars: Mapping[str, Array], path: Path) -> None:
    data = _points(transform_points(RAS_TO_LPS, points))
    data.SetVerts(_cells(np.arange(len(points))[:, None]))
    _add(data, scalars)
    _write(data, path)


def read_scalars(path: Path) -> dict[str, Array]:
    """The values at each point, by name, of a file that this module wrote."""
    from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

    reader = vtkXMLPolyDataReader()
    reader.ReadFromInputStringOn()
    reader.SetInputString(path.read_text(encoding="ascii"))
    reader.Update()
    data = reader.GetOutput().GetPointData()
    arrays = (data.GetArray(number) for number in range(data.GetNumberOfArrays()))
    return {array.GetName(): vtk_to_numpy(array).copy() for array in arrays}


def _add(data: vtkPolyData, scalars: Mapping[str, Array]) -> None:
    for name, values in scalars.items():
        array = numpy_to_vtk(values.astype(np.float32), deep=True)
        array.SetName(name)
        data.GetPointData().AddArray(array)


def _points(coordinates: Array) -> vtkPolyData:
    points, data = vtkPoints(), vtkPolyData()
    points.SetData(numpy_to_vtk(coordinates.astype(np.float32), deep=True))
    data.SetPoints(points)
    return data


def _cells(indices: Array) -> vtkCellArray:
    cells = vtkCellArray()
    cells.SetData(indices.shape[1], numpy_to_vtk(indices.astype(np.int32).ravel(), deep=True))
    return cells


def _write(data: vtkPolyData, path: Path) -> None:
    from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter  # which `segment` does without

    space = vtkStringArray()
    space.SetName("SPACE")
    space.InsertNextValue("LPS")
    data.GetFieldData().AddArray(space)
    # Through Python, which raises on a full disk where VTK only logs.
    writer = vtkXMLPolyDataWriter()
    writer.SetInputData(data)
    writer.SetDataModeToBinary()
    writer.SetCompressorTypeToNone()  # packing would save a third, and take five times as long
    writer.WriteToOutputStringOn()
    writer.Write()
    path.write_text(writer.GetOutputString(), encoding="ascii")
