"""A `hippoad` command under Slicer with no window: no dialog, and always a status."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import slicer

from HippoADLib.errors import HippoADError
from HippoADLib.gui.process import installer
from HippoADLib.gui.process.child import NO_WINDOW, temporary_folder
from HippoADLib.gui.process.extras import extras_of
from HippoADLib.gui.process.interpreter import python_command
from HippoADLib.gui.scene import loading, views
from HippoADLib.results import files
from HippoADLib.results.change import read_changes
from HippoADLib.results.listing import read_rows
from HippoADLib.results.summaries import check_summaries, write_summaries

CRASHED = 3


def run_unattended(words: Sequence[str], install: bool, scenes_of: Path | None) -> int:
    """`scenes_of` is the output folder, if a scene is to be saved for each of its scans."""
    try:
        if install:
            installer.ensure_dependencies(extras_of(words), ask=False)
        elif not installer.is_installed(extras_of(words)):
            raise HippoADError(
                "Python packages are missing", "Add --install to have them installed"
            )
        of_change = words[0] == "change"
        table = scenes_of and scenes_of / (files.CHANGE_TABLE if of_change else files.TABLE)
        before = _written_at(table)
        status = _run(words)
        if scenes_of and status != CRASHED and _written_at(table) not in (None, before):
            _save_scenes(scenes_of.absolute(), of_change)
    except (HippoADError, OSError) as error:
        print(f"hippoad: {error}", file=sys.stderr)
        return 1
    return status


def _run(words: Sequence[str]) -> int:
    """Slicer's launcher gives a crash the status of a refusal, so the child leaves its own."""
    with temporary_folder() as folder:
        note = Path(folder, "status")
        command = python_command(
            f"from HippoADLib.cli.serve import run_once; run_once({str(note)!a})"
        )
        with subprocess.Popen(
            [*command.words, *words],
            env=command.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            creationflags=NO_WINDOW,
        ) as child:
            for line in child.stdout or ():  # Slicer has no terminal of its own on Windows
                print(line, end="", flush=True)
        if note.exists():
            return int(note.read_text(encoding="ascii"))
    advice = "If memory ran short, lower --jobs; what was finished is kept"
    print(f"hippoad: the work crashed. {advice}.", file=sys.stderr)
    return CRASHED


def _written_at(path: Path | None) -> int | None:
    return path.stat().st_mtime_ns if path and path.exists() else None


def _save_scenes(out: Path, of_change: bool) -> None:
    if of_change:
        statuses = {out / files.PEOPLE / each.id: each.status for each in read_changes(out)}
    else:
        statuses = {out / row["id"]: row["status"] for row in read_rows(out)}
    (out / files.SCENES).mkdir(exist_ok=True)
    for result, status in statuses.items():
        name = f"{files.SCENES}/{result.name}.mrb"
        check_summaries(out, [name])
        (out / name).unlink(missing_ok=True)  # an old scene must not pass for a refused scan's
        if status == "ok":
            slicer.mrmlScene.Clear(False)
            views.show_case(loading.open_result(result))
            with temporary_folder() as folder:
                bundle = Path(folder, f"{result.name}.mrb")
                if not slicer.mrmlScene.WriteToMRB(str(bundle)):
                    raise HippoADError("the scene could not be saved", "Check the disk", out / name)
                write_summaries(out, {name: bundle.read_bytes()})
