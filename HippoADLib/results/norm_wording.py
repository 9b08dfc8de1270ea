"""A person's place among healthy people, in words: the same in the panel, report and terminal."""

from collections.abc import Mapping
from typing import Any

from HippoADLib.catalogue.measurements import CHART_PERCENTILES
from HippoADLib.results.result import Result

# One healthy person in twenty lies below it.
LOW_PERCENTILE = 5
# In the person's most deviant place, half of IXI's healthy people reach the first z, and one in
# twenty the second.
USUAL_DEEPEST_Z, RARE_DEEPEST_Z = -2.3, -4.1
_SEXES = {"M": "Male", "F": "Female"}
_SOURCES = {"entered": "as entered", "table": "from the table", "BIDS": "from BIDS"}


def ordinal(percentile: float) -> str:
    """The sample is too small to tell the outermost percentiles apart."""
    if not 1 <= percentile <= 99:
        return "under 1st" if percentile < 1 else "over 99th"
    number = round(percentile)
    ending = "th" if 11 <= number <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def person_sentence(result: Result) -> str:
    person = result.person

    def source(name: str) -> str:
        found = person[f"{name}_source"]
        return _SOURCES.get(found, f"from the {found}")

    age = f"Age {person['age']:.4g}, {source('age')}" if "age" in person else "Age not given"
    sex = f"{_SEXES[person['sex']]}, {source('sex')}" if "sex" in person else "Sex not given"
    return f"{age}. {sex}."


def reference_sentence(result: Result) -> str:
    """What the percentiles are of, or why there are none."""
    if "card" not in result.norms:
        return f"No percentiles. {result.norms['reason']}" if result.norms else ""
    given = "age, sex and head size" if "sex" in result.person else "age and head size"
    card, age = result.norms["card"], result.person["age"]
    sentence = f"Percentiles are among healthy people of the same {given}."
    if any(first <= age < last + 1 for first, last, _ in card["thin_ages"]):
        sentence += " Few controls were of this age, so they lean on a published age curve."
    return f"{sentence} THE CONTROLS WERE SIMULATED." if card["simulated"] else sentence


def norms_sentences(card: Mapping[str, Any]) -> list[str]:
    """The card: who, which scanner, and which ages are thin."""
    simulated = "simulated " if card["simulated"] else ""
    scanner = f", {card['scanner']}" if card["scanner"] else ""
    sentences = [
        f"Norms {card['name']}: {card['people']} {simulated}healthy people aged "
        f"{card['controls_ages'][0]} to {card['controls_ages'][1]} ({card['women']} women, "
        f"{card['men']} men){scanner}, with {card['source']} outlines.",
        f"They serve ages {card['ages'][0]} to {card['ages'][1]}.",
    ]
    if card["shifted_from"]:
        sentences.append(
            f"So few people set only the level; the trends and the spread are those of the norms "
            f"{card['shifted_from']}."
        )
    if card["thin_ages"]:
        bands = (f"{count} aged {first} to {last}" for first, last, count in card["thin_ages"])
        sentences.append(f"Thin ages: {', '.join(bands)}.")
    return [*sentences, *filter(None, [card["credit"]])]


def deepest_sentence(result: Result) -> str:
    place = result.norms.get("deepest")
    if not place:
        return ""
    if place["z"] >= 0:
        return "The surface nowhere lies inside what is expected."
    verdict = (
        "Fewer than one healthy person in twenty has a place as deep."
        if place["z"] < RARE_DEEPEST_Z
        else f"Healthy people usually have some place near z {USUAL_DEEPEST_Z:.1f}."
    )
    return (
        f"Furthest inside: {place['side']} {place['part']}, {place['zone']} zone, by "
        f"{-place['mm']:.1f} mm (z {place['z']:.1f}). {verdict}"
    )


def percentile_plot(result: Result, side: str) -> dict[str, Any]:
    """As `Study` describes a plot. Its last line is one point: this person."""
    chart = result.norms["chart"]
    lines = {
        f"{ordinal(p)} percentile": [chart["ages"], chart[side][str(p)]]
        for p in reversed(CHART_PERCENTILES)
    }
    lines["This person"] = [[result.person["age"]], [result.measurements[f"{side}_mm3"]]]
    return {"title": f"{side.capitalize()} hippocampus", "x": "Age", "y": "mm³", "lines": lines}
