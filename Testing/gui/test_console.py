"""The logic classes, as a script in Slicer's console uses them."""

import shutil

from HippoADLib import resources
from HippoADLib.results.model_header import bundled_models
from Testing.gui.driving import alive, children


def test_a_new_logic_for_each_scan_shares_one_child(host, ui, tmp_path, monkeypatch):
    from HippoADLib.gui.logic import AnalysisLogic

    scan, seen = host.load(resources.SAMPLE_SCAN), []
    for _ in range(2):
        assert AnalysisLogic().analyse(scan).result.status == "ok"
        seen.append(children())
    assert seen[0] and seen[0] == seen[1]

    shutil.copy(bundled_models()["oasis-roi"], tmp_path / "mine.hippoad")
    monkeypatch.chdir(tmp_path)
    assert AnalysisLogic().analyse(scan, model="mine.hippoad").result.status == "ok"
    host.run_until(lambda: not alive(seen[0]), limit_s=10)
    assert len(children()) == len(seen[0])
