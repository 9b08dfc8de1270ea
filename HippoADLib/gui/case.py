"""The nodes that show one scan's result."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy

from HippoADLib.results.result import Result, parse_result

Node = Any
_SCAN_ROLE = "HippoAD.Scan"
_PART, _RESULT, _CHECKSUM = "HippoAD.Part", "HippoAD.Result", "HippoAD.Checksum"


@dataclass(frozen=True)
class Case:
    """All that is known of a case is in the scene, so it outlasts saving and reopening."""

    scan: Node

    def part(self, name: str) -> Node | None:
        """`name` is "segmentation", "saliency", "left" or "right"."""
        return next((node for node in self.nodes if node.GetAttribute(_PART) == name), None)

    @property
    def nodes(self) -> list[Node]:
        return [node for node in result_nodes() if node.GetNodeReference(_SCAN_ROLE) is self.scan]

    @property
    def surfaces(self) -> list[Node]:
        return [node for node in self.nodes if node.IsA("vtkMRMLModelNode")]

    @property
    def result(self) -> Result | None:
        return parse_result(self.nodes[0].GetAttribute(_RESULT)) if self.nodes else None

    def adopt(self, node: Node, part: str, result: Result) -> None:
        """Make a node one of this case's, under the scan's transform."""
        node.SetAttribute(_PART, part)
        node.SetAttribute(_RESULT, result.to_bytes().decode())
        node.SetNodeReferenceID(_SCAN_ROLE, self.scan.GetID())
        node.SetAndObserveTransformNodeID(self.scan.GetTransformNodeID())
        if part == "segmentation":
            node.SetAttribute(_CHECKSUM, _checksum(node))

    def clear(self, keep: Node | None = None) -> None:
        """Remove the result. `keep`, and an outline that the user has edited, become theirs."""
        for node in self.nodes:
            drawn = node.GetAttribute(_CHECKSUM)
            edited = drawn and drawn != _checksum(node)
            if edited or node is keep:
                for name in (_PART, _RESULT, _CHECKSUM):
                    node.RemoveAttribute(name)
                node.SetName(f"{node.GetName()} ({'edited' if edited else 'earlier'})")
                node.SetDisplayVisibility(False)
            else:
                remove_node(node)


def _checksum(segmentation: Node) -> str:
    """Of where each segment's voxels are, which saving and reopening leave as it is."""
    checksum = 0
    for segment in segmentation.GetSegmentation().GetSegmentIDs():
        image = slicer.vtkOrientedImageData()
        segmentation.GetBinaryLabelmapRepresentation(segment, image)
        if not image.IsEmpty():
            values = vtk_to_numpy(image.GetPointData().GetScalars())
            voxels = np.argwhere(values.reshape(image.GetDimensions(), order="F"))
            checksum = zlib.crc32((voxels + image.GetExtent()[::2]).tobytes(), checksum)
    return str(checksum)


def remove_node(node: Node) -> None:
    """With its display nodes, of which a legend is one."""
    displays = [node.GetNthDisplayNode(n) for n in range(node.GetNumberOfDisplayNodes())]
    # A view gives a volume a new display node, and a legend needs its primary one: hence the order.
    for each in (*displays[:0:-1], node, *displays[:1]):
        if slicer.mrmlScene.IsNodePresent(each):
            slicer.mrmlScene.RemoveNode(each)


def result_nodes() -> list[Node]:
    """Of every case in the scene. A node's clone has its attributes, but not its scan."""
    return [
        n
        for n in slicer.util.getNodesByClass("vtkMRMLDisplayableNode")
        if n.GetAttribute(_PART) and n.GetNodeReferenceID(_SCAN_ROLE)
    ]
