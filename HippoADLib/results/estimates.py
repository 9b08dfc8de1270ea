"""A regression's estimate for one person, with its usual error and its gap from the true age."""

from collections.abc import Mapping
from typing import Any


def is_estimate(prediction: Mapping[str, Any]) -> bool:
    return "target" in prediction["model"]


def gap(prediction: Mapping[str, Any], person: Mapping[str, Any]) -> float | None:
    """The estimate minus what the model gives others of that age, where that is known.

    The plain difference from the true age would make the young look old and the old look young.
    """
    target, age = prediction["model"]["target"], person.get("age")
    if (
        target["name"] != "age"
        or age is None
        or not target["range"][0] <= age <= target["range"][1]
    ):
        return None
    slope, intercept = target["trend"]
    return round(float(prediction["score"] - (slope * age + intercept)), 1)


def estimate_label(prediction: Mapping[str, Any]) -> str:
    return f"Estimated {prediction['model']['target']['name']}"


def estimate_text(prediction: Mapping[str, Any]) -> str:
    model = prediction["model"]
    estimate, error = (
        _amount(x, model) for x in (prediction["score"], model["performance"]["mae"])
    )
    return f"{estimate}, usually off by {error}"


def estimate_sentence(prediction: Mapping[str, Any], person: Mapping[str, Any]) -> str:
    model = prediction["model"]
    sentence = f"{estimate_label(prediction)}: {estimate_text(prediction)}"
    if (found := gap(prediction, person)) is not None:
        return (
            f"{sentence}. Gap from others of that age: {_amount(found, model, '+')}, where 95% "
            f"lie within ±{_amount(1.96 * model['target']['gap_sd'], model)}"
        )
    if model["target"]["name"] == "age" and "age" in person:
        low, high = model["target"]["range"]
        return f"{sentence}. No gap is given outside the ages {low:.1f} to {high:.1f}"
    return sentence


def saliency_unit(in_logits: str, target: Mapping[str, Any] | None) -> str:
    return in_logits.replace("logits", target["unit"] or target["name"]) if target else in_logits


def _amount(value: float, model: Mapping[str, Any], sign: str = "") -> str:
    """To no finer a step than the model's error warrants."""
    error = model["performance"]["mae"]
    decimals = next((n for n in range(6) if error * 10**n >= 3), 6)
    return f"{value:{sign}z.{decimals}f} {model['target']['unit']}".rstrip()
