"""How a result is put into words, the same in the panel, the report and the terminal."""

from typing import Any

from HippoADLib.results.result import RESEARCH_USE, Result

_MEASUREMENTS = {
    "left_mm3": ("Left hippocampus", "{:,.0f} mm³"),
    "right_mm3": ("Right hippocampus", "{:,.0f} mm³"),
    "left_normalised_mm3": ("Left, for head size", "{:,.0f} mm³"),
    "right_normalised_mm3": ("Right, for head size", "{:,.0f} mm³"),
    "asymmetry_percent": ("Asymmetry (left − right)", "{:+.1f}%"),
    "head_size_factor": ("Head-size factor", "{:.3f}"),
}


def measurement_rows(result: Result) -> list[tuple[str, str]]:
    return [
        (label, form.format(value))
        for name, (label, form) in _MEASUREMENTS.items()
        if (value := result.measurements.get(name)) is not None
    ]


def score_sentence(prediction: dict[str, Any]) -> str:
    return (
        f"Score {prediction['score']:.2f} (0 is like the controls, 1 like the people with dementia)"
    )


def model_sentences(model: dict[str, Any]) -> list[str]:
    """What must be shown with every score."""
    measured = model["performance"]
    low, high = measured["auc_interval"]
    sentences = [
        "TRAINED ON SIMULATED DATA: its scores say nothing about real people." * model["simulated"],
        f"Model {model['name']}: {model['description']}",
        f"Trained on {model['population']}",
        f"AUC {measured['auc']:.2f} (95% interval {low:.2f} to {high:.2f}), balanced accuracy "
        f"{measured['bacc']:.2f}, by {measured['method']}.",
        model["limits"],
        RESEARCH_USE,
    ]
    return [sentence for sentence in sentences if sentence]
