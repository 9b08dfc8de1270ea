"""Using the panels as a person does."""

from contextlib import suppress

import psutil
from PySide6.QtCore import Qt


def press(host, ui, button):
    """Press, wait for the work, and return the steps that the progress bar named."""
    steps = set()

    def finished():
        steps.add(ui.progressBar.format)
        return not ui.cancelButton.visible

    assert button.enabled
    button.click()
    host.run_until(finished, limit_s=240)
    return steps


def apply(host, ui):
    return press(host, ui, ui.applyButton)


def tick(ui, name):
    items = (ui.modelsList.item(row) for row in range(ui.modelsList.count))
    next(item for item in items if item.text().startswith(name)).setCheckState(Qt.Checked)


def cells(table):
    columns = range(table.columnCount)
    return [[table.item(row, column).text() for column in columns] for row in range(table.rowCount)]


def children():
    """The living processes of the panels' workers, each with those that it started."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "cli.serve" in " ".join(process.cmdline()):
                found += [process, *process.children(recursive=True)]
    return set(found)


def alive(processes):
    def lives(process):
        with suppress(psutil.Error):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    return [process for process in processes if lives(process)]
