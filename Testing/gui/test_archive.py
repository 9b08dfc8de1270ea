import shutil
import subprocess
import sys
import tarfile
import zipfile

from Utilities.package import MODULES, ROOT, write_archives

# A Slicer of its own, in which no library that Slicer lacks can be imported.
SCRIPT = """
import sys
from pathlib import Path
from Testing.slicer_host.application import Application

modules, folder = map(Path, sys.argv[1:])
host = Application(folder)
sys.path.insert(0, str(modules))
absent = "filelock jinja2 loky matplotlib nibabel nrrd openpyxl psutil"
absent += " safetensors sklearn torch"
sys.modules |= dict.fromkeys(absent.split())
widgets = [host.open_module(path) for path in sorted(modules.glob("*.py"))]
assert [type(widget).__name__ for widget in widgets] == ["HippoADWidget", "HippoADTrainWidget"]
assert Path(sys.modules["HippoADLib"].__file__).is_relative_to(modules)
ui = widgets[0].panel.ui
ui.sampleButton.click()
ui.applyButton.click()
host.run_until(lambda: ui.applyButton.enabled)
print(ui.problemLabel.text, ui.resultLabel.text.encode())
for widget in widgets:
    host.close_module(widget)
"""


def test_an_unpacked_archive_loads_both_modules_and_analyses_the_sample(host, tmp_path):
    linux, windows, mac = write_archives(tmp_path, mac_revision="34567")
    assert all(archive.stat().st_size < 40e6 for archive in (linux, windows, mac))
    with tarfile.open(linux) as one, zipfile.ZipFile(windows) as other, tarfile.open(mac) as third:
        files = {each.name.partition("/")[2] for each in one if each.isfile()}
        assert files == {name.partition("/")[2] for name in other.namelist() if name[-1] != "/"}
        inside = "/Slicer.app/Contents/Extensions-34567/HippoAD/"
        assert files == {each.name.partition(inside)[2] for each in third if each.isfile()}

    shutil.unpack_archive(windows, tmp_path / "Müller's extensions")
    (top,) = (tmp_path / "Müller's extensions").iterdir()
    assert "depends PyTorch" in (top / "share" / "Slicer-5.12" / "HippoAD.s4ext").read_text()
    (tmp_path / "slicer").mkdir()
    command = [sys.executable, "-c", SCRIPT, top / MODULES, tmp_path / "slicer"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "Score 0." in run.stdout
