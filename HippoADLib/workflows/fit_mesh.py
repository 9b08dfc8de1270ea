"""A corresponding mesh for a label that comes without a scan."""

from HippoADLib.execution.threads import one_blas_thread
from HippoADLib.imaging.image import Image
from HippoADLib.imaging.template import Side
from HippoADLib.quality.check import Checklist
from HippoADLib.quality.outline_checks import shape_checks
from HippoADLib.segmentation.outline import Outline
from HippoADLib.surfaces.mesh import Mesh


@one_blas_thread()
def fit_mesh(mask: Image, side: Side) -> Mesh:
    """The template's 2,922 vertices on a hippocampus, in the mask's own space.

    The head may be tilted by up to 30°. Raises `RefusalError` if the mask is no hippocampus.
    """
    outline = Outline.from_mask(side, mask.with_data(mask.data > 0))
    remedy = "Check the label's number and its side"
    Checklist().require(shape_checks(outline, outline.template_mm3, remedy))
    return outline.fitted
