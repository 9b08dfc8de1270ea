"""Sorting DICOM slices into volumes, and choosing the T1 among them.

A description is free text that can hold a name, so it is matched here and never shown.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from HippoADLib.errors import RefusalError
from HippoADLib.imaging.contrasts import names_agent, names_no_agent, names_other, names_t1
from HippoADLib.imaging.dicom_frames import Frame, Heading

# A brain at 2.5 mm takes more than this; localisers and clinical 2D stacks have fewer.
MIN_SLICES = 50
# Between the direction cosines of one volume's slices, which headers round differently.
AXES_TOLERANCE = 0.01
MAX_LISTED = 30
_NOT_MAGNITUDE = frozenset(["P", "PHASE", "R", "REAL", "I", "IMAGINARY"])
_CHOOSE = "Choose one by its number with --series, or name a folder that holds only that one"


@dataclass(frozen=True, eq=False, repr=False)
class Stack:
    """The slices of one series that share a plane, an echo and a kind of image."""

    frames: list[Frame]

    @property
    def heading(self) -> Heading:
        return self.frames[0].heading

    @property
    def kind(self) -> frozenset[str]:
        return self.frames[0].kind

    @property
    def number(self) -> int | None:
        return self.heading.facts.series

    @cached_property
    def slices(self) -> int:
        return len({frame.position or id(frame) for frame in self.frames})

    @property
    def has_agent(self) -> bool:
        """Some scanners name the agent in every series of an examination, also in "pre gad"."""
        words = self.heading.description
        tagged = any(frame.has_agent for frame in self.frames)
        return not names_no_agent(words) and (tagged or names_agent(words))

    @property
    def is_uniform(self) -> bool:
        """MP2RAGE's T1-weighted image, which is derived from its two inversions."""
        return "UNI" in self.kind or self.says(r"(?<![a-z])uni(?![a-z])")

    @property
    def is_inversion(self) -> bool:
        return self.says(r"inv[_ -]?[12](?!\d)") and not self.is_uniform

    @property
    def named_t1(self) -> bool:
        return names_t1(f"{self.heading.description} {self.heading.sequence}")

    @property
    def could_be_t1(self) -> bool:
        combined = self.is_uniform or self.says("rms")
        return (
            self.heading.modality in ("MR", "")
            and self.slices >= MIN_SLICES
            and ("DERIVED" not in self.kind or combined)
            and not names_other(self.heading.description)
            and not (names_other(self.heading.sequence) and not names_t1(self.heading.description))
        )

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.heading.description, re.IGNORECASE))

    def __str__(self) -> str:
        columns, rows = self.frames[0].size
        kind = ", T1" if self.could_be_t1 and self.named_t1 else ""
        agent = " after contrast agent" if self.has_agent else ""
        return f"{self.number} ({self.slices} slices of {columns} by {rows}{kind}{agent})"


# Each narrows the candidates, unless it would leave none. All but the first choose among the
# reconstructions of one acquisition.
_PREFERENCES: tuple[Callable[[Stack], bool], ...] = (
    lambda stack: stack.named_t1,
    lambda stack: not stack.kind & _NOT_MAGNITUDE,
    lambda stack: stack.says(r"(?<![a-z])rms(?![a-z])"),  # the echoes, combined
    lambda stack: not stack.says(r"[_ ]nd(?![a-z])|^orig\b"),  # corrected for distortion
    lambda stack: bool(stack.kind & {"DIS2D", "DIS3D"}),
    lambda stack: not stack.says(r"uni.?den"),  # not denoised
    lambda stack: "NORM" in stack.kind,  # corrected for the coil
)


def choose_series(frames: Sequence[Frame], number: int | None, path: Path) -> Stack:
    """Without `number`, the only series, or else the only T1."""
    found = _volumes(frames)
    if number is not None:
        return _only([stack for stack in found if stack.number == number], found, number, path)
    if len({examination for examination, _ in map(_series_key(frames), frames)}) > 1:
        raise RefusalError(
            "it holds more than one examination", "Name the folder of one of them", path
        )
    likely = found if len(found) == 1 else [stack for stack in found if stack.could_be_t1]
    plain = [stack for stack in likely if not stack.has_agent and not stack.is_inversion]
    if likely and not plain:
        cause = "the T1 was made after contrast agent"
        if not likely[0].has_agent:
            cause = "it is one inversion of an MP2RAGE, whose T1-weighted image is the UNI series"
        remedy = f"Use a plain T1; if series {likely[0].number} is one, choose it with --series"
        raise RefusalError(cause, remedy, path)
    for is_preferred in _PREFERENCES:
        plain = [stack for stack in plain if is_preferred(stack)] or plain
    if len({stack.heading.description for stack in plain}) == 1:  # a series for each echo
        first = min(stack.frames[0].echo for stack in plain)
        plain = [stack for stack in plain if stack.frames[0].echo == first]
    return _only(plain, found, None, path)


def _only(chosen: list[Stack], found: list[Stack], number: int | None, path: Path) -> Stack:
    if len(chosen) == 1:
        return chosen[0]
    shown = sorted(found, key=lambda stack: (stack.slices < MIN_SLICES, stack.number or 0))
    doubt = "which is the T1 is not plain" if number is None else f"{number} names no one"
    listed = ", ".join(map(str, shown[:MAX_LISTED]))
    raise RefusalError(f"there are {len(found)} DICOM series, and {doubt}: {listed}", _CHOOSE, path)


def _series_key(frames: Sequence[Frame]) -> Callable[[Frame], tuple[object, object]]:
    """A frame's examination and series. Some exports give each slice UIDs of its own."""
    counts = Counter(frame.study for frame in frames)
    by_uid = max(counts.values()) > 2

    def key(frame: Frame) -> tuple[object, object]:
        heading = frame.heading
        examination = (heading.patient, frame.study if by_uid else heading.facts.date)
        return examination, (heading.facts.series, heading.description)

    return key


def _volumes(frames: Sequence[Frame]) -> list[Stack]:
    """One for each series: its magnitude's first echo, without a localiser or a picture."""
    key = _series_key(frames)
    series: dict[object, list[Frame]] = {}
    for frame in frames:
        series.setdefault(key(frame), []).append(frame)
    return [_main_stack(_stacks(own)) for own in series.values()]


def _stacks(frames: Sequence[Frame]) -> list[Stack]:
    planes: list[tuple[float, ...]] = []
    plane_of: dict[tuple[float, ...], int] = {(): -1}
    stacks: dict[object, list[Frame]] = {}
    for frame in frames:
        if frame.axes not in plane_of:
            gaps = np.abs(np.reshape(planes, (-1, 6)) - frame.axes).max(1)
            plane_of[frame.axes] = int(np.argmax([*(gaps < AXES_TOLERANCE), True]))
            if plane_of[frame.axes] == len(planes):
                planes.append(frame.axes)
        key = (plane_of[frame.axes], frame.size, frame.echo, frame.kind)
        stacks.setdefault(key, []).append(frame)
    return [Stack(own) for own in stacks.values()]


def _main_stack(stacks: Sequence[Stack]) -> Stack:
    """A stack that lacks a few slices still competes, so that it is refused and not replaced."""
    most = max(stack.slices for stack in stacks)
    return min(
        (stack for stack in stacks if 2 * stack.slices > most),
        key=lambda stack: (
            not stack.is_uniform,
            bool(stack.kind & _NOT_MAGNITUDE),
            "DERIVED" in stack.kind,
            stack.frames[0].echo,
            -stack.slices,
            sorted(stack.kind),
        ),
    )
