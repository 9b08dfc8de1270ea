"""The values that colour a surface with no trained model."""

from collections.abc import Mapping

from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import SIDES, Side
from HippoADLib.representations.subject import Subject
from HippoADLib.surfaces.measures import asymmetry_mm, thickness_mm
from HippoADLib.surfaces.regions import vertex_zones
from HippoADLib.surfaces.template_mesh import load_template_mesh


def surface_scalars(
    subject: Subject, side: Side, on_template: Mapping[str, Array]
) -> dict[str, Array]:
    """One value for each vertex of the side's mesh, in the scan's own millimetres.

    `Asymmetry` is positive where this side lies outside the other, and needs both.
    `on_template` are more values, for the vertices of the fitted template.
    """
    template, outline = load_template_mesh(), subject.outline(side)
    fitted = {
        s: subject.outline(s).fitted.moved(subject.scan.template_to_scan) for s in subject.whole
    }
    scalars = {
        "Part": template.part,
        "Aspect": template.aspect,
        "Zone": vertex_zones(),
        **on_template,
    }
    if subject.whole == SIDES:
        left_outside = asymmetry_mm(fitted["left"], fitted["right"])
        scalars["Asymmetry"] = left_outside if side == "left" else -left_outside
    if outline.own_mesh:
        # FIRST's sides do not correspond, so its vertices take the nearest fitted vertex's values.
        nearest = outline.nearest_vertices(outline.own_mesh.vertices)
        scalars = {name: values[nearest] for name, values in scalars.items()}
    return {**scalars, "Thickness": thickness_mm(outline.mesh.moved(subject.scan.template_to_scan))}
