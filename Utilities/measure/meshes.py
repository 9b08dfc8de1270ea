"""How closely the fitted mesh follows a label, and whether its vertices correspond.

Usage: python -m Utilities.measure.meshes DATA
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from HippoADLib.cohort.entry import Entry
from HippoADLib.execution.threads import one_thread
from HippoADLib.imaging.image import Array, Image, transform_points, window_of
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import sample, upright_grid
from HippoADLib.imaging.template import SIDES, Side
from HippoADLib.pipeline.examination import load_subject
from HippoADLib.segmentation.outline import LABELS
from HippoADLib.surfaces.contour import marching_cubes
from HippoADLib.surfaces.defects import defective_faces
from HippoADLib.surfaces.mesh import Mesh, rigid_alignment
from HippoADLib.workflows.fit_mesh import fit_mesh
from Utilities.measure.manual_set import manual_scans
from Utilities.measure.surface_distance import both_ways_mm

WARP_AMPLITUDE_MM, WARP_WAVELENGTH_MM = 2.0, 80.0


def masks_in(path: Path) -> Iterator[tuple[Side, Image]]:
    labels = read_image(path)
    for side in SIDES:
        mask = labels.with_data(labels.data == LABELS[side])
        yield side, mask.cropped(window_of(mask.data, margin=2))


def warp(points: Array, seed: int) -> Array:
    """Each coordinate moves by a sine wave that runs in a random direction."""
    random = np.random.default_rng(seed)
    waves = random.normal(size=(3, 3))
    waves *= 2 * np.pi / WARP_WAVELENGTH_MM / np.linalg.norm(waves, axis=1, keepdims=True)
    return np.asarray(
        points + WARP_AMPLITUDE_MM * np.sin(points @ waves.T + random.uniform(0, 7, 3))
    )


def warp_error_mm(mask: Image, side: Side, mesh: Mesh, seed: int) -> float:
    """The label is pulled back through the warp, so the warp must send its fit onto `mesh`."""
    grid = upright_grid(np.r_[mesh.vertices - 6, mesh.vertices + 6], 1.0)
    values = sample(
        mask.with_data(mask.data.astype(float)), warp(grid.points().reshape(-1, 3), seed)
    )
    again = fit_mesh(Image(values.reshape(grid.shape) > 0.5, grid.affine), side)
    return float(np.linalg.norm(warp(again.vertices, seed) - mesh.vertices, axis=1).mean())


def gap_after_alignment_mm(first: Mesh, second: Mesh) -> float:
    moved = transform_points(rigid_alignment(first.vertices, second.vertices), first.vertices)
    return float(np.linalg.norm(moved - second.vertices, axis=1).mean())


def measure_fits(name: str, paths: list[Path]) -> None:
    rows = []
    for seed, (side, mask) in enumerate(pair for path in paths for pair in masks_in(path)):
        started = time.perf_counter()
        mesh = fit_mesh(mask, side)
        seconds, gaps = time.perf_counter() - started, both_ways_mm(mesh, marching_cubes(mask))
        volume_error = abs(mesh.volume_mm3 / (mask.data.sum() * mask.grid.voxel_mm3) - 1)
        defects, warped = len(defective_faces(mesh)), warp_error_mm(mask, side, mesh, seed)
        rows.append(
            [gaps.mean(), np.percentile(gaps, 95), 100 * volume_error, defects, seconds, warped]
        )
    print(f"{name}, {len(rows)} hippocampi: mean, largest")
    titles = (
        "distance mm",
        "95th percentile mm",
        "volume error %",
        "bad faces",
        "seconds",
        "warp error mm",
    )
    for title, column in zip(titles, np.transpose(rows), strict=True):
        print(f"  {title}: {column.mean():.3f}, {column.max():.3f}")


def measure_rescans(data: Path) -> None:
    scans = {scan.id: scan for scan in manual_scans(data)}
    gaps: dict[str, list[float]] = {"built-in outlines": [], "hand-drawn labels": []}
    for pair in ((scan, scans[scan.rescan_of]) for scan in scans.values() if scan.rescan_of):
        subjects = [load_subject(Entry(scan.id, scan.t1)) for scan in pair]
        for side in SIDES:
            own = (s.outline(side).mesh.moved(s.scan.template_to_scan) for s in subjects)
            gaps["built-in outlines"].append(gap_after_alignment_mm(*own))
            drawn = (fit_mesh(scan.mask(side), side) for scan in pair)
            gaps["hand-drawn labels"].append(gap_after_alignment_mm(*drawn))
    for name, values in gaps.items():
        print(f"Rescans, {name}: mean {np.mean(values):.2f} mm, largest {max(values):.2f} mm")


def main(data: Path) -> None:
    fit_mesh(manual_scans(data)[0].mask("left"), "left")  # loads the template, once for a process
    with one_thread():
        measure_fits("manual", sorted(data.glob("manual/*_hippocampus.nii.gz")))
        measure_fits("head_label_maps", sorted(data.glob("head_label_maps/*.nii.gz")))
    measure_rescans(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
