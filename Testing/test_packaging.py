import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from Utilities.package import shipped_files

ROOT = Path(__file__).resolve().parent.parent


def run(*words, cwd):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_cmake_lists_every_source_file_and_resource():
    on_disk = {path for path in ROOT.glob("Resources/**/*") if path.is_file()}
    on_disk |= {*ROOT.glob("HippoAD*/**/*.py"), ROOT / "LICENSE", ROOT / "NOTICE"}
    assert set(shipped_files().values()) == on_disk


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, as a repository of its own."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "-m",
        "test",
        cwd=copy,
    )
    return copy


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_analyses_the_sample_from_elsewhere(repository, kind, tmp_path):
    source = f"git+{repository.as_uri()}"
    if kind == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, cwd=repository)
        source = next(tmp_path.glob("*.whl"))
    # The libraries are borrowed from this environment. Its own HippoAD is not: a folder named in a
    # .pth file does not have its own .pth files read.
    venv.create(tmp_path / "env")
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text(site.getsitepackages()[0])
    python, flags = (
        tmp_path / "env" / "bin" / "python",
        ("--no-deps", "--no-build-isolation", "--ignore-installed"),
    )
    run(python, "-m", "pip", "install", *flags, source, cwd=tmp_path)
    assert str(packages) in run(python, "-c", "import HippoADLib; print(HippoADLib)", cwd=tmp_path)
    assert "score" in run(python.with_name("hippoad"), "predict", "--sample", cwd=tmp_path)
    assert (tmp_path / "hippoad-results" / "colin27_t1" / "mesh_left.vtp").exists()
