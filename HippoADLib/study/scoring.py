"""What `evaluate` and `explain` share: a finished model, run over a cohort in chunks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from safetensors.numpy import load_file

from HippoADLib.cohort.cohort import Cohort
from HippoADLib.cohort.variables import Value
from HippoADLib.errors import HippoADError
from HippoADLib.execution.memory import keeping_freed_memory
from HippoADLib.execution.threads import one_thread
from HippoADLib.execution.workers import worker_died
from HippoADLib.learning import devices
from HippoADLib.learning.model import Model
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.study.participants import Participants
from HippoADLib.study.preparation import Preparation, prepare
from HippoADLib.study.workspace import Workspace

Answer = TypeVar("Answer")
# One scan's cached arrays, and its person's covariates.
Example = tuple[dict[str, Any], dict[str, Value]]


def prepare_for(model: Model, cohort: Cohort, any_source: bool, space: Workspace) -> Preparation:
    members = [
        replace(member, entry=replace(member.entry, segmenter=model.recipe.segmenter))
        for member in cohort.members
    ]
    return (
        prepare(members, [model.recipe], space)
        .matching([model.recipe], any_source)
        .passing(lambda scan: model.covariates_in(scan.member.entry.values))
    )


def in_chunks(
    step: str,
    work: Callable[[Model, Iterator[Example]], Answer],
    file: ModelFile,
    group: Participants,
    size: int,
    space: Workspace,
) -> Iterator[Answer]:
    """`work` gets `size` scans at a time, and the answers come in order."""
    scans = [(scan.inputs[0].file, dict(scan.member.entry.values)) for scan in group.scans]
    chunks = [scans[first : first + size] for first in range(0, len(scans), size)]
    compute = space.compute
    on_gpu = not compute.scheduler and devices.choose_device(compute.device) != "cpu"
    space.listener.step(step, 0.0)
    answers = space.workers.map(partial(_run, work, file, compute.device), chunks, here=on_gpu)
    for done, answer in enumerate(answers, 1):
        if answer is None:
            raise HippoADError(worker_died().cause, "Lower --jobs")
        space.listener.step(step, done / len(chunks))
        yield answer


def _run(
    work: Callable[[Model, Iterator[Example]], Answer],
    file: ModelFile,
    device: str,
    chunk: Sequence[tuple[Path, dict[str, Value]]],
) -> Answer:
    with one_thread(), keeping_freed_memory(), devices.explaining_memory():
        model = file.load(devices.choose_device(device))
        return work(model, ((load_file(path), values) for path, values in chunk))
