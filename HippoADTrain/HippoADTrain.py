"""The Slicer module that trains, compares, evaluates and explains. The work is in HippoADLib."""

import sys
from pathlib import Path
from typing import Any

from slicer.i18n import tr
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
)

# Installed, the library lies beside this file. In a checkout it is one level up.
if (_CHECKOUT := Path(__file__).resolve().parent.parent).joinpath("HippoADLib").is_dir():
    sys.path.append(str(_CHECKOUT))

from HippoADLib.gui import module
from HippoADLib.gui.logic import TrainingLogic
from HippoADLib.gui.panels.train_panel import TrainPanel
from HippoADLib.gui.process.child import temporary_folder
from HippoADLib.results.study import read_study


class HippoADTrain(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        help_text = tr(
            "Choose a cohort table, or simulate one, and press Train. HippoAD trains a network on "
            "each representation of the hippocampus, on the same folds, and compares them with the "
            "volume alone. The models then appear in the HippoAD module. A cancelled study goes on "
            "where it was when you press Train again."
        )
        module.describe(parent, "HippoAD Train", "HippoADTrain", help_text)


class HippoADTrainLogic(ScriptedLoadableModuleLogic, TrainingLogic):
    """`HippoADTrainLogic().train(table, folder, representation="mesh")`. See `TrainingLogic`."""


class HippoADTrainWidget(module.PanelWidget):
    def setup(self) -> None:
        super().setup()
        self.logic = HippoADTrainLogic()
        self.panel = TrainPanel(self.layout, self.logic)


class HippoADTrainTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_a_planted_atrophy_is_learned()

    def test_a_planted_atrophy_is_learned(self) -> None:
        logic = HippoADTrainLogic()
        with temporary_folder() as folder:
            table, out = logic.simulate(folder, subjects=24, effect=2), Path(folder, "study")
            # Not through `train`, which would put these models in the user's list.
            logic.run("train", str(table), out=out, representation="mesh", folds=2)
            self.assertGreater(read_study(out).metrics["mesh"]["auc"], 0.7)
