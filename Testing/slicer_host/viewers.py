"""Slice and 3D views, drawn off screen by Slicer's own displayable managers."""

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

SIZE = (440, 400)


class Viewer:
    def __init__(self, application, node, factory, managers):
        self.node, self.renderer = node, vtk.vtkRenderer()
        self.window = vtk.vtkRenderWindow(off_screen_rendering=True, size=SIZE, multi_samples=0)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkGenericRenderWindowInteractor(render_window=self.window)
        factory.SetMRMLApplicationLogic(application)
        for name in (f"vtkMRML{manager}" for manager in managers):
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.Initialize(factory, self.renderer)
        self.managers.SetMRMLDisplayableNode(node)

    def pixels(self):
        """(rows, columns, 3), the top row first."""
        self.window.Render()
        camera = vtk.vtkWindowToImageFilter(input=self.window, read_front_buffer=False)
        camera.Update()
        return (
            vtk_to_numpy(camera.GetOutput().GetPointData().GetScalars())
            .reshape(*SIZE[::-1], 3)[::-1]
            .copy()
        )


class ThreeDViewer(Viewer):
    MANAGERS = (
        "CameraDisplayableManager", "ViewDisplayableManager", "ModelDisplayableManager",
        "SegmentationsDisplayableManager3D", "ColorLegendDisplayableManager",
        "OrientationMarkerDisplayableManager",
    )  # fmt: skip

    def __init__(self, application):
        self.logic = attached(slicer.vtkMRMLViewLogic(), application)
        application.GetViewLogics().AddItem(self.logic)
        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        super().__init__(application, self.logic.AddViewNode("1"), factory, self.MANAGERS)


class SliceViewer(Viewer):
    MANAGERS = (
        "ModelSliceDisplayableManager",
        "SegmentationsDisplayableManager2D",
        "ColorLegendDisplayableManager",
    )

    def __init__(self, application, name, orientation):
        self.logic = attached(slicer.vtkMRMLSliceLogic(), application)
        application.GetSliceLogics().AddItem(self.logic)
        node = self.logic.AddSliceNode(name)
        node.SetDefaultOrientation(orientation)
        node.SetOrientation(orientation)
        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        super().__init__(application, node, factory, self.MANAGERS)
        self.logic.ResizeSliceNode(*SIZE)
        self.image = vtk.vtkActor2D(mapper=vtk.vtkImageMapper(color_window=255, color_level=127.5))
        self.image.GetProperty().SetDisplayLocationToBackground()
        self.renderer.AddViewProp(self.image)

    def pixels(self):
        self.node.Modified()  # the application's resizing and repainting do this
        blended = self.logic.GetImageDataConnection()
        self.image.GetMapper().SetInputConnection(blended)
        self.image.SetVisibility(blended is not None)
        return super().pixels()


def attached(logic, application):
    logic.SetMRMLApplicationLogic(application)
    logic.SetMRMLScene(application.GetMRMLScene())
    return logic


class PlotViewer:
    """The axes of a plot view. An automatic one is fitted when the number of series changes."""

    def __init__(self, node):
        self.node, self._count, self._fitted = node, 0, []

    def ranges(self):
        chart = self.node.GetPlotChartNode()
        series = map(chart.GetNthPlotSeriesNode, range(chart.GetNumberOfPlotSeriesNodes()))
        tables = [each.GetTableNode() for each in series]
        assert all(each.GetNumberOfRows() > 1 for each in tables), "a line needs two points"
        if len(tables) != self._count:
            self._count = len(tables)
            columns = ([slicer.util.arrayFromTableColumn(t, axis) for t in tables] for axis in "xy")
            self._fitted = [(np.nanmin(v), np.nanmax(v)) for v in map(np.concatenate, columns)]
        return [
            self._fitted[0] if chart.GetXAxisRangeAuto() else chart.GetXAxisRange(),
            self._fitted[1] if chart.GetYAxisRangeAuto() else chart.GetYAxisRange(),
        ]
