"""A study's methods, in a paragraph that is made from what was run."""

import platform
from collections.abc import Iterable, Sequence

from HippoADLib.catalogue.representations import REPRESENTATIONS, VOLUME, network_label
from HippoADLib.cohort.splits import PARTITIONS
from HippoADLib.execution.keys import versions
from HippoADLib.learning.bootstrap import DRAWS
from HippoADLib.learning.presets import Settings
from HippoADLib.representations.narrowing import partial_box_sentence, size_of
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.result import BUILT_IN
from HippoADLib.study.model_specs import ModelSpec
from HippoADLib.study.participants import Participants
from HippoADLib.study.plan import Plan

# fmt: off
REFERENCES = {
    "Cox 1972": "Cox DR. Regression models and life-tables. J R Stat Soc B 1972;34:187-220.",
    "Fonov et al. 2011": "Fonov V et al. Unbiased average age-appropriate atlases for pediatric "
        "studies. NeuroImage 2011;54:313-327.",
    "Gong et al. 2019": "Gong S et al. SpiralNet++: a fast and highly efficient mesh convolution "
        "operator. ICCV Workshops 2019.",
    "He et al. 2016": "He K et al. Deep residual learning for image recognition. CVPR 2016.",
    "Qi et al. 2017": "Qi CR et al. PointNet++: deep hierarchical feature learning on point sets "
        "in a metric space. NeurIPS 2017.",
    "Sarasua et al. 2022": "Sarasua I, Pölsterl S, Wachinger C. Hippocampal representations for "
        "deep learning on Alzheimer's disease. Sci Rep 2022;12:8619.",
    "Tustison et al. 2010": "Tustison NJ et al. N4ITK: improved N3 bias correction. IEEE Trans "
        "Med Imaging 2010;29:1310-1320.",
    "Wen et al. 2020": "Wen J et al. Convolutional neural networks for classification of "
        "Alzheimer's disease: overview and reproducible evaluation. Med Image Anal 2020;63:101694.",
    "Winkler et al. 2014": "Winkler AM et al. Permutation inference for the general linear model. "
        "NeuroImage 2014;92:381-397.",
}
# fmt: on
_NETWORK_SOURCES = {
    "resnet": "He et al. 2016",
    "convnet": "Wen et al. 2020",
    "pointnet": "Qi et al. 2017",
    "spiralnet": "Gong et al. 2019",
}
_LOSSES = {
    "diagnosis": "the cross-entropy",
    "prognosis": "the negative Cox partial likelihood (Cox 1972)",
    "regression": "the squared error of the standardised target",
}
INTERVALS = f"Ranges are 95% percentile intervals from {DRAWS:,} bootstrap draws of people."
SHAPE_SENTENCE = (
    "A template mesh of 2,922 vertices was fitted to each hippocampus and aligned rigidly to the "
    "cohort's mean shape. Its displacement along the normal, in the scan's own millimetres, was "
    "smoothed by about 2.5 mm."
)


def methods(sentences: Iterable[str]) -> list[str]:
    """The paragraph, which ends with the software, and then each reference that it cites."""
    used = versions()
    software = (
        f"The analysis used HippoAD {used['hippoad']}, with Python {platform.python_version()}, "
        f"PyTorch {used['torch']}, NumPy {used['numpy']} and SciPy {used['scipy']}."
    )
    paragraph = " ".join(filter(None, (*sentences, software)))
    return [paragraph, *(text for cited, text in REFERENCES.items() if cited in paragraph)]


def preparation_sentences(group: Participants) -> list[str]:
    recipes = [each.recipe for each in group.scans[0].inputs]
    aligned = sum(scan.member.entry.aligned for scan in group.scans)
    template = "the ICBM 2009c symmetric template (Fonov et al. 2011)"
    registered = (
        f"T1-weighted scans were registered affinely to {template} and corrected for bias with N4 "
        "(Tustison et al. 2010)."
    )
    if aligned == len(group.scans):
        registered = f"The T1-weighted images were given in the space of {template}."
    elif aligned:
        registered += f" Of the scans, {aligned} were given in that space already."
    source = next(filter(None, (recipe.segmentation_source for recipe in recipes)), "")
    outlined = f"The hippocampal outlines were of the kind {source}." if source else ""
    if source == BUILT_IN:
        outlined = f"The hippocampi were outlined by HippoAD's segmenter {recipes[0].segmenter}."
    counts = f"Rows that were refused or left out by rule: {len(group.left_out())}."
    return [f"The study had {group.cohort.sentence}", counts, registered, outlined]


def training_methods(specs: Sequence[ModelSpec], plan: Plan, group: Participants) -> list[str]:
    networks = [spec for spec in specs if spec.name != VOLUME]
    inputs = (
        f"{spec.name}, {network_label(spec.architecture.name)}{_cited(spec)} on {_input(spec)}"
        for spec in networks
    )
    covariates = ", ".join(plan.covariates)
    return methods(
        [
            *preparation_sentences(group),
            f"The networks followed Sarasua et al. 2022: {'; '.join(inputs)}." if networks else "",
            f"The models read the {' and the '.join(specs[0].recipe.sides)} hippocampus.",
            *partial_box_sentences(spec.recipe for spec in specs),
            "The baseline was a linear model of the volume in the template's space.",
            f"Each model had a linear term of {covariates}, which was also fitted alone."
            if covariates
            else "",
            "The networks began at the weights of an earlier model, whose people were left out."
            if plan.from_model
            else "",
            "The image networks were pretrained on other people." if plan.pretraining else "",
            "For the ROI, a network's estimate was averaged with a ridge regression's on the "
            "voxels, with weights from the validation part."
            if any(spec.architecture.linear_path for spec in specs)
            else "",
            _optimisation(specs[0].settings, plan.task),
            f"Performance is from {plan.folds}-fold cross-validation, split by person and "
            f"stratified by the outcome, with seed {plan.seed}. Where age and sex were known, the "
            f"best balanced of {PARTITIONS:,} partitions was kept. A fifth of each fold's other "
            "people chose its epoch and its calibration, and the held-out scores were pooled.",
            INTERVALS,
        ]
    )


def partial_box_sentences(recipes: Iterable[Recipe]) -> list[str]:
    return [each for each in dict.fromkeys(map(partial_box_sentence, recipes)) if each]


def _cited(spec: ModelSpec) -> str:
    source = _NETWORK_SOURCES.get(spec.architecture.name)
    return f" ({source})" if source else ""


def _input(spec: ModelSpec) -> str:
    recipe = spec.recipe
    if REPRESENTATIONS[recipe.representation].is_image:
        return (
            f"the {recipe.representation} in a box of {size_of(recipe.box)} at "
            f"{recipe.box.voxel_mm:g} mm (augmentation: {spec.settings.augmentation})"
        )
    if REPRESENTATIONS[recipe.representation].uses_topology:
        return "a mesh of corresponding vertices"
    return f"{recipe.point_count:,} points of the {recipe.surface} surface"


def _optimisation(settings: Settings, task: str) -> str:
    weighted = task == "diagnosis" and settings.weighted_classes
    loss = f"{_LOSSES[task]}, with both groups weighted alike," if weighted else _LOSSES[task]
    optimiser = "Adam" if settings.paper_rules else "AdamW"
    return (
        f"Training minimised {loss} with {optimiser} (learning rate {settings.rate:g}, weight "
        f"decay {settings.weight_decay:g}, batch {settings.batch}, up to {settings.epochs} epochs)."
    )
