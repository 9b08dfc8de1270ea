"""What a newly trained model says of itself."""

from pathlib import Path
from statistics import mean

from HippoADLib.catalogue.representations import network_label
from HippoADLib.cohort import simulation
from HippoADLib.cohort.cohort import Cohort
from HippoADLib.representations.narrowing import partial_box_sentence
from HippoADLib.results.card import Card
from HippoADLib.study.model_specs import ModelSpec
from HippoADLib.study.plan import Plan


def is_simulated(cohort: Cohort) -> bool:
    """By the scans' names, which outlast any editing of the table."""
    return any(member.entry.image.name.startswith(simulation.PREFIX) for member in cohort.members)


def card_for(spec: ModelSpec, plan: Plan, cohort: Cohort, out: Path, start: Card | None) -> Card:
    """`start` is the card of the model that was fine-tuned."""
    sides = "both sides" if len(spec.recipe.sides) > 1 else f"the {spec.recipe.sides[0]} side"
    covariates = f", with {', '.join(plan.covariates)}" if plan.covariates else ""
    ages = [member.confounders["age"] for member in cohort.members if "age" in member.confounders]
    aged = f" Their mean age was {mean(ages):.0f}." if ages else ""
    tuned = f" Fine-tuned from {start.name}, trained on {start.population}" if start else ""
    task = f"{plan.task} of {cohort.columns[cohort.target]}" if cohort.target else plan.task
    limits = "These figures are from its own cohort; expect less of it elsewhere."
    return plan.card or Card(
        f"{out.name}-{spec.name}",
        f"{task} by {network_label(spec.architecture.name)} from the "
        f"{spec.recipe.representation} of {sides}{covariates} ({plan.preset} preset).",
        f"{cohort.sentence}{aged}{tuned}",
        credit=start.credit if start else "",
        limits=f"{partial_box_sentence(spec.recipe)} {limits}".lstrip(),
        simulated=is_simulated(cohort) or bool(start and start.simulated),
    )
