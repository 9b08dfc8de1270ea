"""Write the archives for the Extension Manager's "Install from file" into dist/.

Usage: python -m Utilities.package [--mac-revision N] [--out DIR]
"""

import argparse
import json
import re
import shutil
import tempfile
from pathlib import Path

from HippoADLib import __version__

ROOT = Path(__file__).resolve().parent.parent
NAME, SLICER = "HippoAD", "Slicer-5.12"
MODULES = Path("lib", SLICER, "qt-scripted-modules")


def shipped_files() -> dict[Path, Path]:
    """Each file that the CMake lists name, by its place in the modules' folder."""
    modules = re.findall(r"add_subdirectory\((\w+)\)", _cmake_lists(ROOT))
    found: dict[Path, Path] = {}
    for folder in (ROOT, *(ROOT / name for name in modules)):
        lists = re.findall(r"set\(\w+_(?:SCRIPTS|RESOURCES)\s([^)]*)\)", _cmake_lists(folder))
        found |= {Path(name): folder / name for names in lists for name in names.split()}
    return found


def write_archives(out: Path, mac_revision: str | None = None) -> list[Path]:
    """Slicer for macOS looks for the files under its own revision, so that must be named."""
    platforms = {"linux": ("gztar", Path()), "win": ("zip", Path())}
    if mac_revision:
        inside = Path("Slicer.app", "Contents", f"Extensions-{mac_revision}", NAME)
        platforms[f"macosx-{mac_revision}"] = ("gztar", inside)
    archives = []
    for platform, (kind, inside) in platforms.items():
        top = f"{NAME}-{__version__}-{SLICER}-{platform}"
        with tempfile.TemporaryDirectory() as folder:
            _install(Path(folder, top, inside))
            archives.append(Path(shutil.make_archive(str(out.absolute() / top), kind, folder, top)))
    return archives


def _install(prefix: Path) -> None:
    for name, source in shipped_files().items():
        (prefix / MODULES / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, prefix / MODULES / name)
    description = prefix / "share" / SLICER / f"{NAME}.s4ext"
    description.parent.mkdir(parents=True)
    description.write_text(_description(), encoding="utf-8")


def _description() -> str:
    settings = re.findall(r'set\(EXTENSION_(\w+) "?(.*?)"?\)$', _cmake_lists(ROOT), re.MULTILINE)
    category = json.loads((ROOT / f"{NAME}.json").read_bytes())["category"]
    fields = {"scm": "local", "scmrevision": __version__, "category": category, "enabled": "1"}
    fields |= {name.lower(): value for name, value in settings if value}
    return "".join(f"{name} {value}\n" for name, value in fields.items())


def _cmake_lists(folder: Path) -> str:
    text = (folder / "CMakeLists.txt").read_text(encoding="utf-8")
    return re.sub("#.*", "", text).replace("${MODULE_NAME}", folder.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--mac-revision", help="from Help > About in Slicer for macOS")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    given = parser.parse_args()
    for archive in write_archives(given.out, given.mac_revision):
        print(f"{archive}: {archive.stat().st_size / 1e6:.1f} MB")
