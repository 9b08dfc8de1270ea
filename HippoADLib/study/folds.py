"""Training every fold that is not done yet, and telling how far it has come."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from HippoADLib.catalogue.representations import REPRESENTATIONS, is_own_network
from HippoADLib.cohort.splits import Fold
from HippoADLib.errors import HippoADError
from HippoADLib.execution.keys import code_key, key_of
from HippoADLib.execution.listener import Listener
from HippoADLib.execution.threads import ALONE, one_thread
from HippoADLib.execution.workers import worker_died
from HippoADLib.learning.devices import choose_device
from HippoADLib.learning.fold_training import Experiment, FoldJob, train_fold
from HippoADLib.networks.own import source_files
from HippoADLib.results import files
from HippoADLib.study.workspace import Workspace

Jobs = Mapping[str, Sequence[FoldJob]]


def experiment_key(experiment: Experiment, seed: int) -> str:
    numbers = [part.tolist() for part in (experiment.covariates, experiment.targets)]
    inputs = [file.name for file in (*experiment.files, *experiment.initial_weights)]
    if is_own_network(network := experiment.architecture.name):
        inputs += map(files.digest, source_files(network))
    how = (experiment.task, experiment.recipe, experiment.architecture, experiment.settings, seed)
    return key_of(inputs, numbers, how, code_key())


def fold_jobs(
    experiment: Experiment, folds: Sequence[Fold], seed: int, cache: Path, device: str
) -> list[FoldJob]:
    key = experiment_key(experiment, seed)
    names = (key_of(key, f.training.tolist(), f.validation.tolist()) for f in folds)
    return [
        FoldJob(experiment, fold, (seed, number), cache / name, device)
        for number, (fold, name) in enumerate(zip(folds, names, strict=True))
    ]


def train_folds(jobs: Jobs, large: Sequence[str], space: Workspace) -> None:
    tracker, compute = _Tracker(jobs, space.listener), space.compute
    on_gpu = not compute.scheduler and choose_device(compute.device) != "cpu"
    if on_gpu:
        space.listener.note("Training on the GPU.")
    for is_large in (False, True):
        chosen = [own for name, own in jobs.items() if (name in large) == is_large]
        left = sorted((job for own in chosen for job in own if not job.outcome.exists()), key=_turn)
        if is_large and left:
            space.workers.stop()  # their memory is needed
        run = _on_all_threads if is_large else _on_one_thread
        tracker.tell()
        for finished in space.workers.map(
            run,
            left,
            local_job=partial(run, after_epoch=tracker.tell),
            waiting=tracker.tell,
            here=is_large or on_gpu,
        ):
            if not finished:
                cause = f"a fold could not be trained: {worker_died().cause}"
                raise HippoADError(cause, "Lower --jobs")
            tracker.tell()


def _turn(job: FoldJob) -> tuple[bool, ...]:
    """Every model's first fold comes first, so that the time left is known early.

    Then the slowest do, so that no core waits long at the end.
    """
    if job.seed[-1] == 0:
        return ()
    is_image = REPRESENTATIONS[job.experiment.recipe.representation].is_image
    return not is_image, bool(job.experiment.architecture.patches_above)


def _on_one_thread(job: FoldJob, after_epoch: Callable[[], None] = lambda: None) -> bool:
    with one_thread():
        return _on_all_threads(job, after_epoch)


def _on_all_threads(job: FoldJob, after_epoch: Callable[[], None] = lambda: None) -> bool:
    with ALONE:
        if not job.outcome.exists():
            train_fold(job, after_epoch)
    return True


class _Tracker:
    """Follows the folds' logs, which a worker on another machine can write too."""

    def __init__(self, jobs: Jobs, listener: Listener) -> None:
        self._jobs, self._listener = jobs, listener
        self._logs: dict[FoldJob, dict[str, Any]] = {}
        self._finished: set[FoldJob] = set()

    def tell(self) -> None:
        for name, jobs in self._jobs.items():
            for number, job in enumerate(jobs, 1):
                self._read(job, name, number)
        work = [self._work(jobs) for jobs in self._jobs.values()]
        paces = [pace for pace, _, _ in work if pace] or [1.0]
        done = sum((pace or mean(paces)) * epochs for pace, epochs, _ in work)
        total = sum((pace or mean(paces)) * expected for pace, _, expected in work)
        self._listener.step("Training", done / max(total, 1e-9))

    def _read(self, job: FoldJob, name: str, number: int) -> None:
        if job in self._finished:
            return
        if job.outcome.exists():
            self._finished.add(job)
        with suppress(OSError):
            log = json.loads(job.log.read_bytes())
            if log != self._logs.get(job):
                self._logs[job] = log
                self._listener.epochs(name, number, log["history"])

    def _work(self, jobs: Sequence[FoldJob]) -> tuple[float, float, float]:
        """A model's seconds for each epoch, its epochs so far, and how many it will likely need."""
        logs = {job: self._logs[job] for job in jobs if job in self._logs}
        done = {job: len(logs[job]["history"]) if job in logs else 0 for job in jobs}
        stopped = [done[job] for job in jobs if job in self._finished]
        usual = mean(stopped or [jobs[0].experiment.settings.epochs])
        expected = [n if job in self._finished else max(n + 1, usual) for job, n in done.items()]
        return (
            mean([log["seconds"] for log in logs.values()] or [0]),
            sum(done.values()),
            sum(expected),
        )
