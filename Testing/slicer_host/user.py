"""What a user does to the test host. `Testing/desktop/desktop.py` does it to the application."""

from contextlib import contextmanager

import numpy as np
import slicer
import vtk


class User:
    @property
    def ui(self):
        return self.widgets["HippoAD"].panel.ui

    def enter(self, module):
        self.widgets[module].enter()
        return self.widgets[module].panel.ui

    def settle(self):
        slicer.app.processEvents()

    def load(self, path):
        """Slicer shows a volume that it has loaded."""
        volume = self.logics["Volumes"].AddArchetypeVolume(str(path), path.name.partition(".")[0])
        slicer.util.setSliceViewerLayers(background=volume)
        return volume

    def save_scene(self, path):
        assert self.scene.WriteToMRB(str(path))

    def close_scene(self):
        self.scene.Clear(False)

    def load_scene(self, path):
        assert self.scene.ReadFromMRB(str(path), True)
        self.settle()

    def click_row(self, table, row):
        table.setCurrentCell(row, 0)
        table.real.cellClicked.emit(row, 0)
        self.raise_slot_errors()

    def erase_some(self):
        """Edit outline, take a slice off the left hippocampus's end, and back to HippoAD."""
        self.ui.editButton.click()
        outline, scan = self.editor.outline, self.editor.scan
        left = outline.GetSegmentation().GetSegmentIdBySegmentName("Left hippocampus")
        mask = slicer.util.arrayFromSegmentBinaryLabelmap(outline, left, scan)
        mask[:, : np.argwhere(mask)[:, 1].min() + 2] = 0
        slicer.util.updateSegmentBinaryLabelmapFromArray(mask, outline, left, scan)
        self.enter("HippoAD")

    def picture(self, name):
        """The docs' pictures come from the application."""

    def plot_ranges(self):
        return self.plot.ranges()

    def pixels(self, slice_name):
        return self.slices[slice_name].pixels()

    def least_width(self, ui):
        self.settle()
        return ui.resultSection.parent().minimumSizeHint.width()

    @contextmanager
    def failing_on_vtk_errors(self):
        before, log = vtk.vtkOutputWindow.GetInstance(), vtk.vtkStringOutputWindow()
        vtk.vtkOutputWindow.SetInstance(log)
        try:
            yield
        finally:
            vtk.vtkOutputWindow.SetInstance(before)
        assert "ERROR" not in log.GetOutput(), log.GetOutput()
