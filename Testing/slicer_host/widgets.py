"""Stand-ins for the CTK and Slicer widgets of the form, with their real property names."""

import slicer
import vtk
from PySide6 import QtCore, QtUiTools, QtWidgets


def setting(kind, name, default):
    return QtCore.Property(
        kind,
        lambda self: vars(self).get(f"_{name}", default),
        lambda self, value: setattr(self, f"_{name}", value),
    )


class ctkCollapsibleButton(QtWidgets.QGroupBox):
    """Folded, it shows only its title."""

    FOLDED_HEIGHT, ANY_HEIGHT = 24, 16777215
    text = QtCore.Property(str, lambda self: self.title(), lambda self, text: self.setTitle(text))
    collapsed = QtCore.Property(
        bool,
        lambda self: self.maximumHeight() == self.FOLDED_HEIGHT,
        lambda self, folded: self._fold(folded),
    )

    collapsedHeight = setting(int, "collapsedHeight", 14)

    def __init__(self, parent):
        super().__init__(parent)
        # As the real one: its width is at least what its labels would like.
        self.setSizePolicy(*[QtWidgets.QSizePolicy.Policy.Minimum] * 2)

    def _fold(self, folded):
        self.setMaximumHeight(self.FOLDED_HEIGHT if folded else self.ANY_HEIGHT)
        self.setContentsMargins(0, 40 if folded else 20, 0, 0)
        self.setFlat(folded)


class NodeFilter(QtCore.QObject):
    hiddenNodeIDs = setting("QStringList", "hiddenNodeIDs", [])


class FileDialog:
    """Gives the next of `answers`. As in PythonQt, and unlike PySide, that is only the path."""

    def __init__(self):
        self.answers = []

    def getOpenFileName(self, parent, title, *more):
        return str(self.answers.pop(0))

    getSaveFileName = getExistingDirectory = getOpenFileName


class qMRMLNodeComboBox(QtWidgets.QWidget):
    SLICER_SIGNALS = ("currentNodeChanged(vtkMRMLNode*)",)
    currentNodeChanged = QtCore.Signal(object)
    nodeTypes = setting("QStringList", "nodeTypes", [])
    noneDisplay = setting(str, "noneDisplay", "None")
    noneEnabled = setting(bool, "noneEnabled", False)
    showChildNodeTypes = setting(bool, "showChildNodeTypes", True)
    addEnabled = setting(bool, "addEnabled", True)
    removeEnabled = setting(bool, "removeEnabled", True)
    selectNodeUponCreation = setting(bool, "selectNodeUponCreation", True)

    def __init__(self, parent):
        super().__init__(parent)
        self._box, self._current = QtWidgets.QComboBox(), None
        self._filter = NodeFilter(self)
        QtWidgets.QHBoxLayout(self).addWidget(self._box)
        self.layout().setContentsMargins(0, 0, 0, 0)

    def setMRMLScene(self, scene):
        @vtk.calldata_type(vtk.VTK_OBJECT)
        def removing(_scene, _event, node):
            self._leave(node)

        tags = [
            scene.AddObserver(scene.NodeAboutToBeRemovedEvent, removing),
            scene.AddObserver(scene.NodeAddedEvent, self._take_the_first),
            scene.AddObserver(scene.EndImportEvent, self._start_anew),
        ]
        self.destroyed.connect(lambda: [scene.RemoveObserver(tag) for tag in tags])
        self._take_the_first()

    def sortFilterProxyModel(self):
        return self._filter

    def currentNode(self):
        return self._current

    def setCurrentNode(self, node):
        if node not in self._offered():
            node = None
        self._box.clear()
        self._box.addItem(node.GetName() if node else self.noneDisplay)
        if node is not self._current:
            self._current = node
            self.currentNodeChanged.emit(node)

    def renamed(self):
        """The real one tells of a change whenever its text changes."""
        self.currentNodeChanged.emit(self._current)

    def _offered(self):
        return [
            node
            for node in slicer.mrmlScene.GetNodes()
            if node.GetClassName() in self.nodeTypes
            and node.GetID() not in self._filter.hiddenNodeIDs
        ]

    def _take_the_first(self, *_):
        """Even one that has no image yet."""
        if not (self._current or self.noneEnabled):
            self.setCurrentNode(next(iter(self._offered()), None))

    def _start_anew(self, *_):
        """It signals this when the scene is neither importing nor in a batch."""
        self.setCurrentNode(None)
        self._take_the_first()

    def _leave(self, node):
        """For a neighbour, even where None could be chosen."""
        if node is self._current:
            others = [each for each in self._offered() if each is not node]
            self.setCurrentNode(others[-1] if others else None)


class FormLoader(QtUiTools.QUiLoader):
    def createWidget(self, kind, parent=None, name=""):
        if kind.startswith("Q"):
            return super().createWidget(kind, parent, name)
        widget = {
            "ctkCollapsibleButton": ctkCollapsibleButton,
            "qMRMLNodeComboBox": qMRMLNodeComboBox,
        }[kind](parent)
        widget.setObjectName(name)
        return widget
