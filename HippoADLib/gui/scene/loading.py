"""Building a case's nodes from a result folder, or from a population's saliency."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr

from HippoADLib import resources
from HippoADLib.catalogue.measurements import CHART_PERCENTILES
from HippoADLib.catalogue.representations import BOXES, SPATIAL
from HippoADLib.errors import HippoADError, reading
from HippoADLib.gui.scene import charts
from HippoADLib.gui.scene.case import EARLIER_VISIT, Case, Node
from HippoADLib.gui.scene.colour_tables import colour_node
from HippoADLib.gui.scene.colouring import EFFECT, UNIT
from HippoADLib.gui.scene.current import input_of, set_input
from HippoADLib.gui.scene.look import SHOWN_MAP
from HippoADLib.gui.scene.outlines import read_outline
from HippoADLib.gui.scene.storage import placement, read_model, read_volume
from HippoADLib.results import change, files, norm_wording, wording
from HippoADLib.results.colours import NOT_SEEN, SIDE_COLOURS
from HippoADLib.results.result import Result, read_result

SLICER_READS = (".nii", ".nii.gz", ".nrrd", ".mgz")
_ORIGIN, _AS_LOADED = "HippoAD.Origin", "HippoAD.AsLoaded"


def open_result(folder: Path, keep: Node | None = None) -> Case:
    """Any result folder, wherever it was made. It replaces the case that its scan has already."""
    result = read_result(folder)
    if result.status != "ok":
        raise HippoADError(tr("this scan was refused"), result.message.removesuffix("."), folder)
    if result.change:
        return _open_change(folder, result)
    case = Case(_scan_of(folder, result))
    case.clear(keep)
    return load_result(folder, case.scan)


def open_saved(folder: Path) -> Case:
    """A result that stays on disk. If the scene has it already, any edits are still there."""
    result = read_result(folder)
    case = case_of(result.input)
    if not (case and case.result == result and case.result_folder == folder):
        case = open_result(folder)
        case.set_result_folder(folder)
    return case


def case_of(origin: str) -> Case | None:
    """That of the scan which `open_result` loaded for this input."""
    scans = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
    return next((Case(scan) for scan in scans if scan.GetAttribute(_ORIGIN) == origin), None)


def load_result(folder: Path, scan: Node) -> Case:
    """Add all of an "ok" result to the scene, over `scan`. Nothing is left if a file is bad."""
    case, result, name = Case(scan), read_result(folder), scan.GetName()
    try:
        if not case.part("segmentation"):
            case.adopt(read_outline(folder, result, scan), "segmentation")
        case.adopt(
            charts.table_node(f"{name} figures", wording.figure_rows(result)), "figures", result
        )
        case.adopt(_text(folder / files.REPORT, f"{name} report"), "report")
        _load_maps(folder, case, len(result.predictions))
    except (HippoADError, OSError):
        case.clear()
        raise
    if (plot := wording.outlook_plot(result.predictions))["lines"]:
        _add_chart(case, "outlook", plot, y_range=(0, 1))
    for side in SIDE_COLOURS:
        if "chart" in result.norms and result.measurements.get(f"{side}_mm3"):
            _add_percentile_chart(case, result, side)
    for key in ("age", "sex"):  # so that the next Apply knows what a table or a header told
        typed = input_of(scan, key, "") or input_of(scan, "covariates", "")
        if key in result.person and not typed:
            set_input(scan, key, str(result.person[key]))
    return case


def _add_percentile_chart(case: Case, result: Result, side: str) -> None:
    """Slicer's legend has one place, where it would hide a person of over 70."""
    plot, ranks = norm_wording.percentile_plot(result, side), map(str, CHART_PERCENTILES)
    ages = tr("Age (lines: percentiles {ranks})").format(ranks=", ".join(ranks))
    _add_chart(case, f"percentiles_{side}", plot | {"x": ages}).SetLegendVisibility(False)


def _add_chart(case: Case, part: str, plot: dict[str, Any], y_range: Sequence[float] = ()) -> Node:
    """Its title says whose it is."""
    title = f"{case.scan.GetName()}: {plot['title'].lower()}"
    chart = charts.new_chart(title)
    case.adopt(chart, part)
    for node in charts.draw(chart, plot | {"title": title}, y_range):
        case.adopt(node, "curve")
    return chart


def open_population(folder: Path, model_caveat: str) -> Case:
    """What `explain` or `compare` wrote, on the template."""
    case = case_of(str(resources.TEMPLATE_T1)) or Case(
        read_volume(resources.TEMPLATE_T1, "Template")
    )
    case.scan.SetAttribute(_ORIGIN, str(resources.TEMPLATE_T1))
    case.mark_population(model_caveat)
    case.clear()
    _load_maps(folder, case, models=1)
    compared = folder / files.COMPARISON
    set_input(case.scan, SHOWN_MAP, EFFECT if compared.exists() else "Saliency")
    if compared.exists():
        with reading(compared, ValueError, LookupError, TypeError):
            set_input(case.scan, UNIT, json.loads(compared.read_bytes())["unit"])
    return case


def _open_change(folder: Path, result: Result) -> Case:
    """The last visit under the first, both aligned. It replaces the same visits' earlier case."""
    visits = result.change["visits"]
    name = f"{visits[-1]['name']} since {visits[0]['name']}"
    if earlier := case_of(origin := f"change of {result.name}: {name}"):
        earlier.unload()
    first, last = (folder / files.visit_file(number) for number in (1, len(visits)))
    case = Case(_windowed(read_volume(last, name), 0, 255))
    case.scan.SetAttribute(_ORIGIN, origin)
    case.mark_change()
    try:
        case.adopt(_windowed(read_volume(first, f"{name}, earlier"), 0, 255), EARLIER_VISIT)
        figures = charts.table_node(f"{name} figures", change.figures_table(result))
        case.adopt(figures, "figures", result)
        case.adopt(_text(folder / files.REPORT, f"{name} report"), "report")
        for side in SIDE_COLOURS:
            if (path := folder / files.representation_file("change", side)).exists():
                case.adopt(_shape(path, f"{name} {side} mesh"), f"mesh_{side}")
    except (HippoADError, OSError):
        case.unload()
        raise
    _add_chart(case, "volumes", change.volume_plot(result))
    return case


def _scan_of(folder: Path, result: Result) -> Node:
    """The node that this scan has already, unless either has changed; else a new one."""
    content = result.files.get(files.CROP, result.key)
    if earlier := case_of(result.input):
        if earlier.scan.GetAttribute(_AS_LOADED) == content + placement(earlier.scan):
            return earlier.scan
        earlier.scan.RemoveAttribute(_ORIGIN)
    scan = _read_scan(folder, result)
    scan.SetAttribute(_ORIGIN, result.input)
    scan.SetAttribute(_AS_LOADED, content + placement(scan))
    return scan


def _read_scan(folder: Path, result: Result) -> Node:
    """The scan itself where it is at hand and unchanged, and else what the result holds of it."""
    source = Path(result.input)
    with suppress(OSError, HippoADError):
        readable = source.name.lower().endswith(SLICER_READS)
        if readable and files.digest(source) == result.geometry.get("scan_sha256"):
            return read_volume(source, result.id, affine=np.array(result.geometry["scan_affine"]))
    for name in (files.CONFORMED, files.CROP):
        with suppress(HippoADError):
            return read_volume(folder / name, result.id)
    return slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", result.id)


def _load_maps(folder: Path, case: Case, models: int) -> None:
    name = case.scan.GetName()
    for number in range(1, models + 1):
        if (path := folder / files.saliency_names(number)[0]).exists():
            case.adopt(_saliency(path, f"{name} {path.stem}"), path.stem)
    for kind, side in product(SPATIAL, SIDE_COLOURS):
        if (path := folder / files.representation_file(kind, side, kind in BOXES)).exists():
            case.adopt(
                (_box if kind in BOXES else _shape)(path, f"{name} {side} {kind}"), path.stem
            )


def _text(path: Path, name: str) -> Node:
    text = path.read_text(encoding="utf-8")
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTextNode", name)
    node.SetText(text)
    node.SetEncoding(vtk.VTK_ENCODING_UTF_8)
    return node


def _saliency(path: Path, name: str) -> Node:
    node = read_volume(path, name)
    sizes = np.abs(slicer.util.arrayFromVolume(node))
    limit = float(np.percentile(sizes[sizes > 0], 99.5)) if sizes.any() else 1.0
    node.GetDisplayNode().SetAndObserveColorNodeID(colour_node("overlay").GetID())
    return _windowed(node, -limit, limit)


def _box(path: Path, name: str) -> Node:
    return _windowed(read_volume(path, name), 0, 1)


def _windowed(node: Node, low: float, high: float) -> Node:
    node.GetDisplayNode().AutoWindowLevelOff()
    node.GetDisplayNode().SetWindowLevelMinMax(low, high)
    return node


def _shape(path: Path, name: str) -> Node:
    node = read_model(path, name)
    display = node.GetDisplayNode()
    display.SetColor(*np.array(NOT_SEEN) / 255)
    display.SetAmbient(0.25)
    display.SetDiffuse(0.75)
    display.SetPointSize(4)
    return node
