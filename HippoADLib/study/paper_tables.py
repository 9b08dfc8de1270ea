"""The studies of the paper's grid, laid out as its three tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import mean, stdev
from typing import Any

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.results import wording

AUGMENTED = "-augmentation-paper"
Metrics = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class SourceMetrics:
    """All that was measured with one source of outlines. Each is by the model's name."""

    outlines: str
    diagnosis: Metrics
    outside: Metrics
    prognosis: Metrics


def paper_tables(sources: Sequence[SourceMetrics]) -> dict[str, list[list[str]]]:
    """In the order of the paper."""
    diagnosis, prognosis = ["BACC", "AUC", "BACC, outside", "AUC, outside"], ["C-index"]
    start = ["Outlines", "Representation"]
    first, second = [[*start, *diagnosis]], [[*start, *prognosis]]
    third = [[*start, "Augmentation", *diagnosis, *prognosis]]
    for source in sources:
        for name in (name for name in source.diagnosis if AUGMENTED not in name):
            kind = REPRESENTATIONS.get(name.partition("-")[0])
            named = ["none" if kind and not kind.uses_outline else source.outlines, name]
            first.append([*named, *_cells(source, name)[:-1]])
            second.append([*named, _cells(source, name)[-1]])
            if name + AUGMENTED in source.diagnosis:
                third.append([*named, "without", *_cells(source, name)])
                third.append([*named, "with", *_cells(source, name + AUGMENTED)])
    return {
        "Table 1. Diagnosis": first,
        "Table 2. Time to dementia": second,
        "Table 3. The effect of augmentation": third,
    }


def _cells(source: SourceMetrics, name: str) -> list[str]:
    return [
        *(_over_folds(source.diagnosis[name], metric) for metric in ("bacc", "auc")),
        *(
            wording.metric_cell(dict(source.outside.get(name, {})), m, ".3f")
            for m in ("bacc", "auc")
        ),
        _over_folds(source.prognosis[name], "c_index"),
    ]


def _over_folds(measured: Mapping[str, Any], metric: str) -> str:
    values = [fold[metric] for fold in measured["folds"] if fold[metric] is not None]
    return f"{mean(values):.3f} ± {stdev(values):.3f}" if len(values) > 1 else "-"
