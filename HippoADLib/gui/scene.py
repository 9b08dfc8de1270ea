"""Building a case's nodes from a result folder, and writing nodes for the child process."""

from pathlib import Path

import numpy as np
import slicer
import vtk

from HippoADLib import resources
from HippoADLib.errors import HippoADError
from HippoADLib.gui.case import Case, Node, remove_node
from HippoADLib.gui.colour_tables import colour_node
from HippoADLib.results import files
from HippoADLib.results.colours import NOT_SEEN, SIDE_COLOURS
from HippoADLib.results.result import Result, read_result


def load_result(folder: Path, scan: Node) -> Case:
    """Add an "ok" result's segmentation, saliency and surfaces to the scene, over `scan`."""
    case, result = Case(scan), read_result(folder)
    case.adopt(_segmentation(folder, result, scan), "segmentation", result)
    if result.predictions:
        case.adopt(_saliency(folder / files.saliency_names(1)[0], scan), "saliency", result)
    for side in SIDE_COLOURS:
        if (name := files.representation_file("mesh", side)) in result.files:
            case.adopt(
                _surface(folder / name, f"{scan.GetName()} {side} hippocampus"), side, result
            )
    return case


def write_scan(scan: Node, path: Path) -> None:
    """In the scan's own coordinates: a parent transform moves the result with it instead."""
    if scan.GetImageData() is None or not scan.GetImageData().GetNumberOfPoints():
        raise HippoADError("The volume is empty", "Choose a T1-weighted scan")
    to_world = slicer.vtkMRMLTransformNode.GetMatrixTransformBetweenNodes
    matrix = vtk.vtkMatrix4x4()
    if to_world(scan.GetParentTransformNode(), None, matrix) and matrix.Determinant() < 0:
        raise HippoADError(
            "The volume is under a transform that swaps left and right",
            "Harden or remove the transform",
        )
    _write(slicer.vtkMRMLVolumeArchetypeStorageNode(), scan, path)


def write_segmentation(segmentation: Node, scan: Node, path: Path) -> None:
    if segmentation.GetTransformNodeID() != scan.GetTransformNodeID():
        raise HippoADError(
            "The outline and the scan are under different transforms", "Harden them first"
        )
    if segmentation.GetSegmentation().GetSourceRepresentationName() != "Binary labelmap":
        raise HippoADError(
            "The outline is not a label map", "Open it in the Segment Editor, which converts it"
        )
    _write(slicer.vtkMRMLSegmentationStorageNode(), segmentation, path)


def _write(storage: Node, node: Node, path: Path) -> None:
    """Through a storage node of its own, so that the node keeps the file that it came from."""
    storage.SetScene(slicer.mrmlScene)
    storage.SetFileName(str(path))
    storage.SetUseCompression(False)
    if not storage.WriteData(node):
        raise HippoADError(
            "the file could not be written", "Check the space in Slicer's temporary folder", path
        )


def _segmentation(folder: Path, result: Result, scan: Node) -> Node:
    labels = _read_volume(folder / files.LABELS, "vtkMRMLLabelMapVolumeNode", "labels")
    # NIfTI's reader drops a shear, which a hardened transform can leave in a scan.
    labels.SetIJKToRASMatrix(
        slicer.util.vtkMatrixFromArray(np.array(result.geometry["scan_affine"]))
    )
    node = slicer.mrmlScene.AddNewNodeByClass(
        "vtkMRMLSegmentationNode", f"{scan.GetName()} hippocampi"
    )
    node.CreateDefaultDisplayNodes()
    node.SetReferenceImageGeometryParameterFromVolumeNode(scan)
    slicer.vtkSlicerSegmentationsModuleLogic.ImportLabelmapToSegmentationNode(labels, node)
    remove_node(labels)

    sides = {label: side for side, label in result.segmentation["labels"].items()}
    for segment in map(node.GetSegmentation().GetSegment, node.GetSegmentation().GetSegmentIDs()):
        side = sides[segment.GetLabelValue()]
        segment.SetName(f"{side.capitalize()} hippocampus")
        segment.SetColor(*np.array(SIDE_COLOURS[side]) / 255)
    display = node.GetDisplayNode()
    display.SetVisibility2DFill(False)
    display.SetSliceIntersectionThickness(2)
    display.SetVisibility3D(False)
    return node


def _saliency(path: Path, scan: Node) -> Node:
    node = _read_volume(path, "vtkMRMLScalarVolumeNode", f"{scan.GetName()} saliency")
    sizes = np.abs(slicer.util.arrayFromVolume(node))
    limit = float(np.percentile(sizes[sizes > 0], 99)) if sizes.any() else 1.0
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetAndObserveColorNodeID(colour_node("overlay").GetID())
    display.AutoWindowLevelOff()
    display.SetWindowLevelMinMax(-limit, limit)
    return node


def _surface(path: Path, name: str) -> Node:
    node = _read(slicer.vtkMRMLModelStorageNode(), path, "vtkMRMLModelNode", name)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetColor(*np.array(NOT_SEEN) / 255)
    node.GetDisplayNode().SetAmbient(0.25)
    node.GetDisplayNode().SetDiffuse(0.75)
    return node


def load_sample() -> Node:
    """The bundled scan, with no file behind it that saving the scene could overwrite."""
    node = _read_volume(resources.SAMPLE_SCAN, "vtkMRMLScalarVolumeNode", "Colin27")
    node.CreateDefaultDisplayNodes()
    return node


def _read_volume(path: Path, kind: str, name: str) -> Node:
    storage = slicer.vtkMRMLVolumeArchetypeStorageNode()
    storage.SetSingleFile(True)
    return _read(storage, path, kind, name)


def _read(storage: Node, path: Path, kind: str, name: str) -> Node:
    """The node gets no storage node, so saving the scene writes it anew."""
    node = slicer.mrmlScene.AddNewNodeByClass(kind, name)
    storage.SetScene(slicer.mrmlScene)
    storage.SetFileName(str(path))
    if not storage.ReadData(node):
        slicer.mrmlScene.RemoveNode(node)
        raise HippoADError("Slicer could not read the file", "Run the analysis again", path)
    return node
