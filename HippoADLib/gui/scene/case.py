"""The nodes that show one scan's result."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy

from HippoADLib.results.result import Result, parse_result

Node = Any
EARLIER_VISIT = "earlier_visit"
_SCAN_ROLE = "HippoAD.Scan"
_PART, _RESULT, _CHECKSUM = "HippoAD.Part", "HippoAD.Result", "HippoAD.Checksum"
_CORRECTED, _FOLDER = "HippoAD.Corrected", "HippoAD.Folder"
_CHANGE = "HippoAD.Change"
_POPULATION, _CAVEAT = "HippoAD.Population", "HippoAD.Caveat"


@dataclass(frozen=True)
class Case:
    """All that is known of a case is in the scene, so it outlasts saving and reopening."""

    scan: Node

    def part(self, name: str) -> Node | None:
        """Such as "segmentation", "figures", "report", "outlook", "saliency" or "mesh_left"."""
        return next((node for node in self.nodes if part_of(node) == name), None)

    def parts(self, kind: str) -> list[Node]:
        """Both sides of a representation, the left first."""
        return [node for side in ("left", "right") if (node := self.part(f"{kind}_{side}"))]

    @property
    def nodes(self) -> list[Node]:
        return [node for node in result_nodes() if scan_of(node) is self.scan]

    @property
    def charts(self) -> list[Node]:
        return [node for node in self.nodes if node.IsA("vtkMRMLPlotChartNode")]

    @property
    def result(self) -> Result | None:
        figures = self.part("figures")
        return parse_result(figures.GetAttribute(_RESULT)) if figures else None

    @property
    def result_folder(self) -> Path | None:
        """Where the result was opened from, unless it was made in this scene."""
        figures = self.part("figures")
        return Path(path) if figures and (path := figures.GetAttribute(_FOLDER)) else None

    def set_result_folder(self, folder: Path) -> None:
        if figures := self.part("figures"):
            figures.SetAttribute(_FOLDER, str(folder))

    @property
    def is_edited(self) -> bool:
        """Whether the outline has changed since it was measured."""
        outline = self.part("segmentation")
        return bool(outline and outline.GetAttribute(_CHECKSUM) != outline_checksum(outline))

    @property
    def is_population(self) -> bool:
        """A cohort's map on the template, which is nobody's scan."""
        return bool(self.scan.GetAttribute(_POPULATION))

    @property
    def is_change(self) -> bool:
        """Its scan is the later of a person's aligned visits, and the first is one of its parts."""
        return bool(self.scan.GetAttribute(_CHANGE))

    def mark_change(self) -> None:
        self.scan.SetAttribute(_CHANGE, "yes")

    def mark_population(self, model_caveat: str) -> None:
        self.scan.SetAttribute(_POPULATION, "yes")
        self.scan.SetAttribute(_CAVEAT, model_caveat)

    @property
    def caveat(self) -> str:
        """Of a population's map, such as " (simulated data)"."""
        return self.scan.GetAttribute(_CAVEAT) or ""

    def card(self, model: int) -> dict[str, Any]:
        """Of this model, counted from 1. Empty if there is none."""
        predictions = self.result.predictions if self.result else []
        return next((each["model"] for each in predictions[model - 1 : model]), {})

    def adopt(self, node: Node, part: str, result: Result | None = None) -> None:
        """Make a node one of this case's: in its folder, and under the scan's transform."""
        tree, folder = _tree(), self._folder() or self._new_folder()
        node.SetAttribute(_PART, part)
        node.SetNodeReferenceID(_SCAN_ROLE, self.scan.GetID())
        if node.IsA("vtkMRMLDisplayableNode"):
            node.SetAndObserveTransformNodeID(self.scan.GetTransformNodeID())
        if result:
            node.SetAttribute(_RESULT, result.to_bytes().decode())
        if part == "segmentation":
            node.SetAttribute(_CHECKSUM, outline_checksum(node))
        if item := tree.GetItemByDataNode(node):
            tree.SetItemParent(item, folder)
        else:
            tree.CreateItem(folder, node)

    def clear(self, keep: Node | None = None) -> None:
        """Remove the result. An outline that the user has worked on is set aside as theirs.

        `keep` is the outline that was just measured. If it is this case's own it stays, so that
        the user goes on editing the node that the next Apply reads.
        """
        tree, folder = _tree(), self._folder()
        for node in self.nodes:
            if keep is not None and node is keep:
                node.SetAttribute(_CHECKSUM, outline_checksum(node))
                node.SetAttribute(_CORRECTED, "yes")
            elif part_of(node) == "segmentation" and (
                node.GetAttribute(_CORRECTED) or self.is_edited
            ):
                _set_aside(node, folder)
            else:
                remove_node(node)
        if folder and not tree.GetNumberOfItemChildren(folder):
            tree.RemoveItem(folder)

    def unload(self) -> None:
        """Remove the scan too. All of it must be on disk."""
        if outline := self.part("segmentation"):
            outline.RemoveAttribute(_CORRECTED)
        self.clear()
        remove_node(self.scan)

    def _folder(self) -> int:
        """The item of the subject hierarchy that holds the case, or 0."""
        tree = _tree()
        items = filter(None, map(tree.GetItemByDataNode, self.nodes))
        parents = (tree.GetItemParent(item) for item in items)
        return next((parent for parent in parents if tree.GetItemAttribute(parent, _PART)), 0)

    def _new_folder(self) -> int:
        """Beside the scan, which stays in its DICOM study if it has one."""
        tree = _tree()
        scan = tree.GetItemByDataNode(self.scan)
        parent = tree.GetItemParent(scan) if scan else tree.GetSceneItemID()
        folder: int = tree.CreateFolderItem(parent, f"{self.scan.GetName()} HippoAD")
        tree.SetItemAttribute(folder, _PART, "folder")
        tree.SetItemExpanded(folder, False)
        return folder


def part_of(node: Node) -> str:
    return node.GetAttribute(_PART) or ""


def scan_of(node: Node) -> Node | None:
    """The scan that a node was made for, even if it has been set aside since."""
    return node.GetNodeReference(_SCAN_ROLE)


def cases() -> list[Case]:
    scans = map(scan_of, result_nodes())
    return [Case(scan) for scan in dict.fromkeys(scans) if scan]


def result_nodes() -> list[Node]:
    """Of every case in the scene. A node's clone has its attributes, but not its scan."""
    nodes = slicer.mrmlScene.GetNodes()
    return [node for node in nodes if part_of(node) and node.GetNodeReferenceID(_SCAN_ROLE)]


def remove_node(node: Node) -> None:
    """With its storage and display nodes, of which a legend is one, and its item."""
    count = node.GetNumberOfDisplayNodes() if node.IsA("vtkMRMLDisplayableNode") else 0
    displays = [node.GetNthDisplayNode(n) for n in range(count)]
    storage = node.GetStorageNode() if node.IsA("vtkMRMLStorableNode") else None
    item = _tree().GetItemByDataNode(node)
    if item:
        _tree().RemoveItem(item, False, False)
    # A view gives a volume a new display node, and a legend needs its primary one: hence the order.
    for each in (*displays[:0:-1], node, *displays[:1], storage):
        if each and slicer.mrmlScene.IsNodePresent(each):
            slicer.mrmlScene.RemoveNode(each)


def _set_aside(outline: Node, folder: int) -> None:
    tree = _tree()
    if folder and (item := tree.GetItemByDataNode(outline)):
        tree.SetItemParent(item, tree.GetItemParent(folder))
    for name in (_PART, _CHECKSUM, _CORRECTED):
        outline.RemoveAttribute(name)
    outline.SetName(f"{outline.GetName()} (edited)")
    outline.SetDisplayVisibility(False)


def _tree() -> Any:
    return slicer.mrmlScene.GetSubjectHierarchyNode()


def outline_checksum(segmentation: Node) -> str:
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
