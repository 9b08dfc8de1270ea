"""Where the bundled files are."""

from pathlib import Path

_LIBRARY = Path(__file__).resolve().parent
# A wheel carries Resources/ inside the library; a checkout and an extension keep it beside it.
ROOT = (
    _LIBRARY / "Resources" if (_LIBRARY / "Resources").is_dir() else _LIBRARY.parent / "Resources"
)

TEMPLATE_T1 = ROOT / "Template" / "t1_2mm.nii.gz"
TEMPLATE_BRAIN = ROOT / "Template" / "brain_fraction_2mm.nii.gz"
TEMPLATE_CONTRAST = ROOT / "Template" / "contrast.safetensors"
TEMPLATE_MESH = ROOT / "Template" / "hippocampus_mesh.safetensors"
TEMPLATE_ZONES = ROOT / "Template" / "zones.safetensors"
ATLAS = ROOT / "Template" / "neighbours.nii.gz"
NORMS = ROOT / "Norms" / "norms.safetensors"
MODELS = ROOT / "Models"
DEFAULT_MODEL, AGE_MODEL = "oasis-roi", "ixi-age"
DEFAULT_MODELS = (DEFAULT_MODEL, AGE_MODEL)
SAMPLE_SCAN = ROOT / "Sample" / "colin27_t1.nii.gz"
ICONS = ROOT / "Icons"
FORMS = ROOT / "UI"
REPORTS = ROOT / "Reports"
REQUIREMENTS = ROOT / "requirements.txt"


def segmenter_weights(version: int) -> Path:
    return ROOT / "Weights" / f"segmenter-{version}.safetensors"
