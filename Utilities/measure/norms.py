"""How well the norms hold: cross-validated on IXI, and on another scanner.

Usage: python -m Utilities.measure.norms DATA WORK      (WORK as for `Utilities.build_norms`)
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.model_selection import KFold

from HippoADLib import resources
from HippoADLib.cohort.cohort import Member, read_cohort
from HippoADLib.cohort.entry import Entry
from HippoADLib.execution.listener import SILENT
from HippoADLib.execution.workers import Compute
from HippoADLib.imaging.image import Array
from HippoADLib.statistics.norm_fitting import Controls, fit_norms
from HippoADLib.statistics.norms import Norms
from HippoADLib.statistics.norms_file import load_norms
from HippoADLib.study.control_norms import controls_of
from HippoADLib.study.morphometry import MORPHOMETRY
from HippoADLib.study.preparation import prepare
from HippoADLib.study.workspace import open_workspace
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.template_mesh import load_template_mesh
from Utilities.measure.manual_set import manual_scans

FOLDS = 10
PLANTED_MM, PLANTED_SIGMA_MM, NEAR_MM = 1.5, 6.0, 9.0


def subset(people: Controls, chosen: Array) -> Controls:
    measurements = {name: values[chosen] for name, values in people.measurements.items()}
    return Controls(people.ages[chosen], people.male[chosen], measurements, people.shapes[chosen])


def z_scores(norms: Norms, people: Controls) -> dict[str, Array]:
    values = {**dict(people.on_scales()), "surface": people.displacements_mm(norms.mean_shapes)}
    models = {**norms.measurements, "surface": norms.surface}
    return {
        name: (values[name] - model.expected(people.terms)) / norms.spread(model, people.terms)
        for name, model in models.items()
    }


def cross_validated(people: Controls, tested: Controls) -> dict[str, Array]:
    """The z of each of `tested`, by norms from the other folds of `people`."""
    folds = list(KFold(FOLDS, shuffle=True, random_state=0).split(people.ages))
    parts = [z_scores(fit_norms(subset(people, a), {}), subset(tested, b)) for a, b in folds]
    order = np.argsort(np.concatenate([test for _, test in folds]))
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


def planted_found(people: Controls) -> float:
    """The share in whom a dent at a random place on the left is the deepest z on either side."""
    template, shapes = load_template_mesh().fine, people.shapes.astype(float)
    centres = np.random.default_rng(0).integers(len(template.vertices), size=len(shapes))
    scales = np.cbrt(people.measurements["head_size_factor"])
    for shape, centre, scale in zip(shapes[:, 0], centres, scales, strict=True):
        squares = np.square(shape - shape[centre]).sum(1, keepdims=True)
        depth_mm = scale * PLANTED_MM * np.exp(-squares / (2 * (scale * PLANTED_SIGMA_MM) ** 2))
        shape -= depth_mm * Mesh(shape, template.faces).normals
    z = cross_validated(people, replace(people, shapes=shapes))["surface"]
    side, vertex = np.divmod(z.reshape(len(z), -1).argmin(1), z.shape[2])
    gaps = np.linalg.norm(template.vertices[vertex] - template.vertices[centres], axis=1)
    return float(np.mean((side == 0) & (gaps < NEAR_MM)))


def describe(title: str, z: dict[str, Array], people: Controls) -> None:
    print(f"{title}, {len(people.ages)} people: mean z, SD, r with age, r with head size")
    surface, causes = z.pop("surface"), (people.ages, people.measurements["icv_ml"])
    for name, own in z.items():
        figures = (own.mean(), own.std(ddof=1), *(np.corrcoef(own, c)[0, 1] for c in causes))
        print(f"  {name:20}", *(f"{figure:6.2f}" for figure in figures))
    beyond, deepest = np.abs(surface) > 1.96, surface.min((1, 2))
    print(f"  Vertices beyond 1.96: {beyond.mean():.1%}; at one vertex, {beyond.mean(0).max():.0%}")
    print("  Deepest z, median and 5th percentile:", np.percentile(deepest, (50, 5)).round(1))


def main(data: Path, work: Path) -> None:
    ixi = read_cohort(data / "ixi" / "cohort.csv", "diagnosis", outcome_needed=False).members
    others = [
        Member(Entry(scan.id, scan.t1, age=scan.age), scan.id, (), {})
        for scan in manual_scans(data)
        if not scan.rescan_of
    ]
    with open_workspace(work, (), None, Compute(), SILENT) as space:
        same, other = (controls_of(prepare(m, [MORPHOMETRY], space).scans) for m in (ixi, others))
    describe("IXI, cross-validated", cross_validated(same, same), same)
    print(f"  A planted {PLANTED_MM} mm is the peak in {planted_found(same):.0%}")
    describe("Another scanner", z_scores(load_norms(resources.NORMS), other), other)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
