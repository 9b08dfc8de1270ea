import json
import sys
from pathlib import Path

import numpy as np
import slicer

from HippoADLib.cohort.simulation import PLANTED_MM
from Testing.desktop.steps import (
    STORED_RESULT,
    assert_fills_the_plot,
    assert_population_is_nobodys,
    compare_groups,
)
from Testing.gui.driving import alive, apply, cells, children, press, tick
from Testing.helpers import distances


def test_simulate_train_cancel_resume_and_predict(host, ui, train_ui, tmp_path):
    form = train_ui
    form.subjectsSpin.value, form.effectNumber.value, form.foldsSpin.value = 24, 2.0, 3
    host.dialog.answers.append(tmp_path)
    press(host, form, form.simulateButton)
    host.run_until(lambda: "24 people: 12 controls and 12 with dementia" in form.cohortLabel.text)

    for name in ("pointcloud", "mask", "texture", "roi"):
        getattr(form, f"{name}Check").checked = False
    form.trainButton.click()
    host.run_until(lambda: form.plotChoice.count)
    assert host.chart.GetTitle().endswith("learning curves")
    assert_fills_the_plot(host)
    tree = children()
    assert len(tree) > 2
    form.cancelButton.click()
    host.run_until(lambda: not alive(tree), limit_s=2)
    assert not [path for each in tree for path in Path("/dev/shm").glob(f"sem.*-{each.pid}-*")]
    assert not (tmp_path / "study" / "metrics.json").exists()

    steps = press(host, form, form.trainButton)
    assert form.problemLabel.text == ""
    assert not any(step.startswith("Preparing") for step in steps)
    metrics = json.loads((tmp_path / "study" / "metrics.json").read_text())
    assert [[row[0], row[1][:4]] for row in cells(form.studyTable)] == [
        [name, f"{metrics[name]['auc']:.2f}"] for name in ("mesh", "volume")
    ]
    assert (host.chart.GetTitle(), host.chart.GetNumberOfPlotSeriesNodes()) == ("ROC", 2)

    host.answers.append(STORED_RESULT)
    ui.openButton.click()
    press(host, form, form.explainButton)
    assert_population_is_nobodys(host)
    assert cells(form.studyTable)[0][0] == "head"
    surface = slicer.util.getNode("Template left mesh")
    peak = slicer.util.arrayFromModelPointData(surface, "Saliency").argmax()
    assert distances(slicer.util.arrayFromModelPoints(surface)[peak], PLANTED_MM) < 10

    compare_groups(host, form)

    form.outsidePath.text = form.cohortPath.text
    press(host, form, form.evaluateButton)
    assert "trained on everyone" in form.problemLabel.text

    host.scene.Clear(False)  # which refreshes the list, as coming to the module does
    tick(ui, "study-mesh")
    ui.sampleButton.click()
    apply(host, ui)
    assert "study-mesh" in ui.resultLabel.text and "SIMULATED" in ui.resultLabel.text


def test_a_tables_problems_are_shown_at_once(host, train_ui, tmp_path):
    (tmp_path / "a.csv").write_text("Subject;Scan;DX\n1;a.csv;control\n2;a.csv;2\n")
    train_ui.cohortPath.text = str(tmp_path / "a.csv")
    host.run_until(lambda: train_ui.problemLabel.text)
    assert "row 3, column DX" in train_ui.problemLabel.text


def test_a_finished_study_opens_and_its_model_is_evaluated(
    host, train_ui, prognosis, outside, tmp_path
):
    host.dialog.answers.append(prognosis)
    train_ui.openButton.click()
    assert "Kaplan-Meier" in host.chart.GetTitle()
    free = slicer.util.arrayFromTableColumn(host.chart.GetNthPlotSeriesNode(0).GetTableNode(), "y")
    assert free[0] == 1 and (np.diff(free) <= 0).all()
    train_ui.outsidePath.text, train_ui.outPath.text = str(outside), str(tmp_path)
    train_ui.evaluateButton.click()
    host.scene.Clear(False)  # which neither stops it nor blanks its form
    assert train_ui.outsidePath.text == str(outside)
    host.run_until(lambda: not train_ui.cancelButton.visible)
    assert train_ui.problemLabel.text == ""
    assert "outside cohort" in train_ui.studyLabel.text
    assert cells(train_ui.studyTable)[0][0] == "mesh"


def test_the_self_test_passes_and_leaves_no_model_behind(host, train_ui):
    sys.modules["HippoADTrain"].HippoADTrainTest().runTest()
    assert not host.settings.value("HippoAD/Models")
