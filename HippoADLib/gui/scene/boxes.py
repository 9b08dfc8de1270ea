"""Both sides of a mask, texture or ROI as one overlay, since a slice view has only one to give."""

from itertools import product

import numpy as np
import slicer
from numpy.typing import NDArray
from scipy import ndimage

from HippoADLib.gui.scene.case import Case, Node
from HippoADLib.gui.scene.colour_tables import colour_node
from HippoADLib.gui.scene.storage import affine_of


def box_overlay(case: Case, kind: str) -> Node | None:
    """Made when it is first shown. It is clear outside the boxes, and where they hold zero."""
    boxes = case.parts(kind)
    if case.part(kind) or not boxes:
        return case.part(kind)
    values, affine = _merged(boxes)
    node = slicer.mrmlScene.AddNewNodeByClass(
        "vtkMRMLScalarVolumeNode", f"{case.scan.GetName()} {kind}"
    )
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(affine))
    slicer.util.updateVolumeFromArray(node, np.ascontiguousarray(values.T))
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetAndObserveColorNodeID(colour_node("sequential").GetID())
    display.AutoWindowLevelOff()
    display.SetWindowLevelMinMax(0, 1)
    display.SetInterpolate(False)
    display.SetThreshold(1e-3, float(values.max()) + 1)
    display.ApplyThresholdOn()
    case.adopt(node, kind)
    return node


def _merged(boxes: list[Node]) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """On the first box's grid, grown to hold them all."""
    grid = affine_of(boxes[0])
    arrays = [slicer.util.arrayFromVolume(box).T.astype(np.float32) for box in boxes]
    to_grid = [np.linalg.solve(grid, affine_of(box)) for box in boxes]
    corners = np.array(
        [
            (move @ (*corner, 1))[:3]
            for move, array in zip(to_grid, arrays, strict=True)
            for corner in product(*((0, size - 1) for size in array.shape))
        ]
    ).round()
    shift = np.eye(4)
    shift[:3, 3] = corners.min(0)
    shape = tuple(np.ptp(corners, axis=0).astype(int) + 1)
    placed = [
        ndimage.affine_transform(
            array, np.linalg.solve(move, shift), output_shape=shape, order=0, mode="grid-constant"
        )
        for move, array in zip(to_grid, arrays, strict=True)
    ]
    return np.max(placed, axis=0), grid @ shift
