"""What `evaluate` and `explain` share: a finished model, a cohort, and work in shares."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from safetensors.numpy import load_file

from HippoADLib.cohort.cohort import Cohort
from HippoADLib.errors import HippoADError, RefusalError
from HippoADLib.learning import devices
from HippoADLib.learning.model import Model
from HippoADLib.workflows.failures import WORKER_DIED
from HippoADLib.workflows.loaded_models import ModelFile
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.prepared import Prepared, of_one_kind, prepare
from HippoADLib.workflows.ready import Ready
from HippoADLib.workflows.threads import one_thread
from HippoADLib.workflows.workers import Workers

Answer = TypeVar("Answer")
# One person's cached arrays, and their covariates.
Person = tuple[dict[str, Any], dict[str, float]]


def prepare_for(
    model: Model, cohort: Cohort, cache: Path, workers: Workers, options: Options, any_source: bool
) -> list[list[Prepared] | str]:
    entries = [member.entry for member in cohort.members]
    inputs = of_one_kind(
        prepare(entries, [model.recipe], cache, workers, options), [model.recipe], any_source
    )
    for index, entry in enumerate(entries):
        try:
            model.covariates_in(entry.values)
        except RefusalError as error:
            inputs[index] = str(error)
    return inputs


def in_shares(
    step: str,
    work: Callable[[Model, Iterator[Person]], Answer],
    file: ModelFile,
    ready: Ready,
    share: int,
    workers: Workers,
    options: Options,
) -> Iterator[Answer]:
    """`work` gets `share` people at a time, and the answers come in order."""
    members = ready.cohort.members
    people = [
        (own[0].file, dict(m.entry.values)) for own, m in zip(ready.inputs, members, strict=True)
    ]
    shares = [people[first : first + share] for first in range(0, len(people), share)]
    on_gpu = not options.scheduler and devices.choose_device(options.device) != "cpu"
    options.on_step(step, 0.0)
    answers = workers.map(partial(_run, work, file, options.device), shares, here=on_gpu)
    for done, answer in enumerate(answers, 1):
        if answer is None:
            raise HippoADError(WORKER_DIED.cause, "Lower --jobs")
        options.on_step(step, done / len(shares))
        yield answer


def _run(
    work: Callable[[Model, Iterator[Person]], Answer],
    file: ModelFile,
    device: str,
    share: Sequence[tuple[Path, dict[str, float]]],
    _listener: object,
) -> Answer:
    devices.keep_freed_memory()
    with one_thread(), devices.explaining_memory():
        model = file.load(devices.choose_device(device))
        return work(model, ((load_file(path), values) for path, values in share))
