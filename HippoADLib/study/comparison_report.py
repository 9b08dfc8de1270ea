"""What `compare` has found, as maps, tables, a figure and a report."""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import SIDES, Side, to_left
from HippoADLib.reports.comparison_figure import comparison_figure
from HippoADLib.reports.plots import svg_address
from HippoADLib.results import files, wording
from HippoADLib.results.folder import draft_folder
from HippoADLib.results.study import Study
from HippoADLib.results.table import csv_bytes
from HippoADLib.study import cohort_table, reporting
from HippoADLib.study.cards import is_simulated
from HippoADLib.study.comparison import Comparison
from HippoADLib.study.methods import methods
from HippoADLib.study.workspace import Workspace
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.polydata import write_mesh
from HippoADLib.surfaces.regions import ZONES, place_of, vertex_zones
from HippoADLib.surfaces.template_mesh import PARTS, load_template_mesh

LEVEL = 0.05
REGIONS, VOLUMES, SVG, PNG = "regions.csv", "volumes.csv", "comparison.svg", "comparison.png"
MESHES = {side: files.representation_file("mesh", side) for side in SIDES}
NAMES = (*reporting.NAMES, files.COMPARISON, REGIONS, VOLUMES, SVG, PNG, *MESHES.values())
Rows = list[dict[str, Any]]


def publish_comparison(
    found: Comparison, measured: Sequence[str], left_out: Rows, space: Workspace
) -> Study:
    """`measured` are the methods' sentences on how the maps came about."""
    faces, contrast = load_template_mesh().fine.faces, found.question.contrast
    meshes = {
        side: Mesh(shape, faces).moved(to_left(side))
        for side, shape in zip(SIDES, found.observed.shapes, strict=True)
    }
    regions, volumes = _regions(found, meshes), _volumes(found)
    summary = _summary(found, meshes) | {"regions": regions, "volumes": volumes}
    title = contrast.phrase[0].upper() + contrast.phrase[1:]
    study = Study(
        f"Surface comparison: {contrast.phrase}",
        _sentences(found, summary),
        {
            "Volumes": _volume_table(volumes, found.observed.volume_unit),
            "Parts and zones": _region_table(regions, found.observed.map_unit),
            cohort_table.TITLE: cohort_table.cohort_table(found.cohort, contrast.labels),
        },
        left_out=left_out,
        methods=methods([*measured, *_model_sentences(found)]),
    )
    svg, png = _figure(found, meshes, title)
    contents = _map_files(found, meshes, space.folder) | {
        REGIONS: csv_bytes(regions),
        VOLUMES: csv_bytes(volumes),
        SVG: svg,
        PNG: png,
        files.COMPARISON: json.dumps(summary, indent=1).encode(),
    }
    return reporting.publish(study, contents, space, pictures=[svg_address(svg)])


def _maps(found: Comparison) -> list[Array]:
    """The effect, t and the corrected p, each (sides, vertices)."""
    tests = found.surface
    return [each.reshape(len(SIDES), -1) for each in (tests.effect, tests.t, tests.corrected_p)]


def _figures(value: float) -> float:
    return float(f"{value:.4g}")


def _summary(found: Comparison, meshes: Mapping[Side, Mesh]) -> dict[str, Any]:
    (effect, t, p), question = _maps(found), found.question
    side, vertex = map(int, np.unravel_index(np.abs(t).argmax(), t.shape))
    return {
        "least_p": _figures(p.min()),
        "by": question.contrast.header,
        "groups": question.contrast.labels,
        "covariates": _covariates(found),
        "people": len(found.cohort.members),
        "degrees_of_freedom": found.surface.degrees_of_freedom,
        "permutations": question.permutations,
        "seed": question.seed,
        "unit": found.observed.map_unit,
        "peak": {
            "side": SIDES[side],
            **place_of(vertex),
            "position_mm": meshes[SIDES[side]].vertices[vertex].round(1).tolist(),
            "effect": _figures(effect[side, vertex]),
            "t": _figures(t[side, vertex]),
        },
    }


def _covariates(found: Comparison) -> list[str]:
    return [*found.question.covariates, *(["head size"] if found.observed.head_sizes.size else [])]


def _regions(found: Comparison, meshes: Mapping[Side, Mesh]) -> Rows:
    """Means and shares are by area."""
    rows, parts = [], load_template_mesh().part
    for side, effect, t, p in zip(SIDES, *_maps(found), strict=True):
        mesh = meshes[side]
        area = np.bincount(mesh.faces.ravel(), np.linalg.norm(mesh.face_vectors, axis=1).repeat(3))
        for part, zone in product(range(len(PARTS)), range(len(ZONES))):
            inside = (parts == part) & (vertex_zones() == zone)
            if inside.any():
                figures = {
                    "mean_effect": np.average(effect, weights=area * inside),
                    "peak_t": max(t[inside], key=abs),
                    "least_p": p[inside].min(),
                    "significant_share": np.average(p < LEVEL, weights=area * inside),
                }
                place = {"side": side, "part": PARTS[part], "zone": ZONES[zone]}
                rows.append(place | {name: _figures(each) for name, each in figures.items()})
    return rows


def _volumes(found: Comparison) -> Rows:
    tests = found.volumes
    columns = {
        "effect": tests.effect,
        "low": tests.effect - tests.margin,
        "high": tests.effect + tests.margin,
        "t": tests.t,
        "p": tests.p,
        "corrected_p": tests.corrected_p,
    }
    return [
        {"volume": label} | {name: _figures(values[row]) for name, values in columns.items()}
        for row, label in enumerate(found.observed.volumes)
    ]


def _volume_table(volumes: Rows, unit: str) -> list[list[str]]:
    forms = (
        "{volume}",
        "{effect:+g} ({low:+g} to {high:+g})",
        "{t:.1f}",
        "{p:.2g}",
        "{corrected_p:.2g}",
    )
    header = ["Volume", f"Effect, {unit} (95% interval)", "t", "p", "Corrected p"]
    return [header, *([form.format_map(row) for form in forms] for row in volumes)]


def _region_table(regions: Rows, unit: str) -> list[list[str]]:
    forms = (
        "{side} {part}, {zone}",
        "{mean_effect:+.2g}",
        "{peak_t:.1f}",
        "{least_p:.2g}",
        "{significant_share:.0%}",
    )
    header = [
        "Region",
        f"Mean effect, {unit}",
        "Peak t",
        "Least corrected p",
        f"Area with p < {LEVEL}",
    ]
    return [header, *([form.format_map(row) for form in forms] for row in regions)]


def _sentences(found: Comparison, summary: Mapping[str, Any]) -> list[str]:
    peak, covariates = summary["peak"], ", ".join(summary["covariates"])
    finding = f"No place on either surface has a corrected p below {LEVEL}"
    if summary["least_p"] < LEVEL:
        finding = (
            f"The clearest effect is in the {peak['side']} {peak['part']}, in the zone of "
            f"{peak['zone']}: {peak['effect']:+.2g} {summary['unit']}, t = {peak['t']:.1f}"
        )
    return [
        *([wording.SIMULATED_COHORT] if is_simulated(found.cohort) else []),
        f"{summary['people']} people. Covariates: {covariates or 'none'}. Effects are "
        f"{found.question.contrast.phrase}, and negative is inward.",
        f"{finding}. The least corrected p is {summary['least_p']:.2g}.",
    ]


def _model_sentences(found: Comparison) -> list[str]:
    question, covariates = found.question, ", ".join(_covariates(found))
    return [
        f"A linear model at each vertex gave the effect of {question.contrast.header} "
        f"({question.contrast.phrase}), with {covariates or 'nothing'} held constant.",
        "Two-sided p-values were corrected for the family-wise error over both surfaces by the "
        f"largest |t| in {question.permutations:,} Freedman-Lane permutations with seed "
        f"{question.seed} (Winkler et al. 2014). The volumes had the same model, and were "
        "corrected among themselves.",
    ]


def _figure(found: Comparison, meshes: Mapping[Side, Mesh], title: str) -> tuple[bytes, bytes]:
    (effect, t, p), unit = _maps(found), found.observed.map_unit
    maps = {
        f"Effect, {unit}": effect,
        "t": t,
        f"Effect where\ncorrected p < {LEVEL}": np.where(p < LEVEL, effect, np.nan),
    }
    limits = (float(np.abs(each).max()) or 1.0 for each in (effect, t, effect))
    return comparison_figure(meshes, maps, dict(zip(maps, limits, strict=True)), title)


def _map_files(found: Comparison, meshes: Mapping[Side, Mesh], out: Path) -> dict[str, bytes]:
    regions = {"Part": load_template_mesh().part, "Zone": vertex_zones()}
    with draft_folder(out) as draft:
        for side, *maps in zip(SIDES, *_maps(found), strict=True):
            scalars = dict(zip(files.COMPARISON_SCALARS, maps, strict=True))
            write_mesh(meshes[side], scalars | regions, draft / MESHES[side])
        return {name: (draft / name).read_bytes() for name in MESHES.values()}
