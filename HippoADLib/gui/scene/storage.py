"""Reading files into nodes, and writing nodes for the child process."""

from pathlib import Path

import numpy as np
import slicer
import vtk
from numpy.typing import NDArray
from slicer.i18n import tr

from HippoADLib import resources
from HippoADLib.errors import HippoADError
from HippoADLib.gui.scene.case import Node, remove_node


def write_scan(scan: Node, path: Path) -> None:
    """In the scan's own coordinates: a parent transform moves the result with it instead."""
    if scan.GetImageData() is None or not scan.GetImageData().GetNumberOfPoints():
        raise HippoADError(tr("The volume is empty"), tr("Choose a T1-weighted scan"))
    to_world = slicer.vtkMRMLTransformNode.GetMatrixTransformBetweenNodes
    matrix = vtk.vtkMatrix4x4()
    if to_world(scan.GetParentTransformNode(), None, matrix) and matrix.Determinant() < 0:
        raise HippoADError(
            tr("The volume is under a transform that swaps left and right"),
            tr("Harden or remove the transform"),
        )
    _write(slicer.vtkMRMLVolumeArchetypeStorageNode(), scan, path)


def write_segmentation(segmentation: Node, scan: Node | None, path: Path) -> None:
    if segmentation.GetTransformNodeID() != (scan.GetTransformNodeID() if scan else None):
        raise HippoADError(
            tr("The outline and the scan are under different transforms"), tr("Harden them first")
        )
    if segmentation.GetSegmentation().GetSourceRepresentationName() != "Binary labelmap":
        raise HippoADError(
            tr("The outline is not a label map"),
            tr("Open it in the Segment Editor, which converts it"),
        )
    _write(slicer.vtkMRMLSegmentationStorageNode(), segmentation, path)


def _write(storage: Node, node: Node, path: Path) -> None:
    """Through a storage node of its own, so that the node keeps the file that it came from."""
    storage.SetScene(slicer.mrmlScene)
    storage.SetFileName(str(path))
    storage.SetUseCompression(False)
    if not storage.WriteData(node):
        cause = tr("the file could not be written")
        raise HippoADError(cause, tr("Check the space in Slicer's temporary folder"), path)


def load_sample() -> Node:
    return read_volume(resources.SAMPLE_SCAN, "Colin27")


def read_volume(
    path: Path,
    name: str,
    kind: str = "vtkMRMLScalarVolumeNode",
    affine: NDArray[np.float64] | None = None,
) -> Node:
    """`affine` places the voxels, in the file's own order, where HippoAD found them to be.

    Slicer may take another of a file's headers, or other units, and it drops a shear.
    """
    storage = slicer.vtkMRMLVolumeArchetypeStorageNode()
    storage.SetSingleFile(True)
    storage.SetForceRightHandedIJKCoordinateSystem(False)
    node = _read(storage, path, kind, name)
    if affine is not None:
        node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(affine))
    node.SetIJKCoordinateSystemToRightHanded()
    return node


def read_model(path: Path, name: str) -> Node:
    return _read(slicer.vtkMRMLModelStorageNode(), path, "vtkMRMLModelNode", name)


def _read(storage: Node, path: Path, kind: str, name: str) -> Node:
    """The node gets no storage node, so saving the scene can never overwrite the file."""
    node = slicer.mrmlScene.AddNewNodeByClass(kind, name)
    storage.SetScene(slicer.mrmlScene)
    storage.SetFileName(str(path))
    if not path.is_file() or not storage.ReadData(node):
        remove_node(node)
        raise HippoADError(tr("Slicer could not read the file"), tr("Run the analysis again"), path)
    node.CreateDefaultDisplayNodes()
    return node


def affine_of(volume: Node) -> NDArray[np.float64]:
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return np.array(slicer.util.arrayFromVTKMatrix(matrix))


def placement(volume: Node) -> str:
    """Its voxel-to-RAS matrix and its size, which cropping or a hardened transform changes."""
    data = volume.GetImageData()
    return str([(affine_of(volume).round(2) + 0.0).tolist(), data and data.GetDimensions()])
