"""The Python in docs/python.md runs as it is written."""

import re
import shutil

import nibabel as nib
import numpy as np
import pytest

from HippoADLib import resources


# torch-geometric warns as it is imported.
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_every_example_runs(sample, labels, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copy(resources.SAMPLE_SCAN, "a.nii.gz")
    for image, name in ((sample, "b.mgz"), (labels, "aseg.mgz")):
        nib.save(nib.MGHImage(image.data.astype(np.float32), image.affine), name)

    page = (resources.ROOT.parent / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        if module := re.match(r"# (\w+\.py)\n", example):
            (tmp_path / module[1]).write_text(example)
        exec(example, names)

    assert capsys.readouterr().out.count(" ok ") == 2
    assert names["arrays"]["mesh"].shape == (2, 2922, 3)
    assert 4000 < names["mesh"].volume_mm3 < 6000
    assert names["study"].metrics["mesh"]["people"] == 16
    assert list(names["compared"].metrics) == ["mesh", "mesh-VertexLinear", "volume"]
    assert names["scores"].shape == (8,) and names["graphs"][0].num_nodes == 2 * 2922
    assert (tmp_path / "evaluation" / "metrics.json").exists()
    assert (tmp_path / "saliency" / "saliency.json").exists()
