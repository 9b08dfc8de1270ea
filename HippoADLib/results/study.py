"""What study.json holds: all that a report or a panel shows of a cohort's study."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from HippoADLib.errors import UnreadableError, damaged, reading
from HippoADLib.results import files, wording

FORMAT = 2


@dataclass
class Study:
    """`tables` are rows of text by title, each with its header first.

    A plot has a `title`, its axes' names `x` and `y`, and `lines` of (x, y) by name. `left_out`
    has an `id`, a `reason`, its `cause` without any path, and whether the scan was `refused`.
    `models` are files beside this one. `methods` are a paragraph and then its references.

    A plot may have a `diagonal`, or the numbers `at_risk` by line.
    """

    title: str
    sentences: list[str]
    tables: dict[str, list[list[str]]]
    plots: list[dict[str, Any]] = field(default_factory=list)
    metrics: dict[str, dict[str, Any]] = field(default_factory=dict)
    left_out: list[dict[str, Any]] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    learning: list[dict[str, Any]] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return not any(each["refused"] for each in self.left_out)

    @property
    def simulated(self) -> bool:
        return wording.SIMULATED in self.sentences

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}).encode()


def read_study(folder: Path) -> Study:
    path = folder / files.STUDY
    with reading(path, ValueError):
        stored = json.loads(path.read_bytes())
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise damaged(path)
    if stored.pop("format") > FORMAT:
        raise UnreadableError("the study is from a newer HippoAD", "Update HippoAD", path)
    with reading(path, TypeError):  # a field too many, or too few
        return Study(**stored)
