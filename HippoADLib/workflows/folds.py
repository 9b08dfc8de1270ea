"""Training every fold that is not done yet, and telling how far it has come."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import mean
from typing import Any

from HippoADLib.cohort.splits import Fold
from HippoADLib.errors import HippoADError
from HippoADLib.learning.devices import choose_device
from HippoADLib.learning.fold_training import FoldJob, Lesson, train_fold
from HippoADLib.workflows import keys
from HippoADLib.workflows.failures import WORKER_DIED
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.threads import ALONE, one_thread
from HippoADLib.workflows.workers import Workers

Jobs = Mapping[str, Sequence[FoldJob]]


def lesson_key(lesson: Lesson, seed: int) -> str:
    numbers = [part.tolist() for part in (lesson.covariates, lesson.targets)]
    inputs = [file and file.name for file in (*lesson.files, lesson.start)]
    how = (lesson.task, lesson.recipe, lesson.architecture, lesson.settings, seed)
    return keys.key_of(inputs, numbers, how, keys.code_key("learning/*.py", "networks/*.py"))


def fold_jobs(
    lesson: Lesson, folds: Sequence[Fold], seed: int, cache: Path, device: str
) -> list[FoldJob]:
    key = lesson_key(lesson, seed)
    names = (keys.key_of(key, f.training.tolist(), f.validation.tolist()) for f in folds)
    return [
        FoldJob(lesson, fold, (seed, number), cache / name, device)
        for number, (fold, name) in enumerate(zip(folds, names, strict=True))
    ]


def train_folds(jobs: Jobs, large: Sequence[str], workers: Workers, options: Options) -> None:
    """Every model's first fold comes first, so that the time left is known early."""
    tracker = _Tracker(jobs, options)
    on_gpu = not options.scheduler and choose_device(options.device) != "cpu"
    if on_gpu:
        options.on_note("Training on the GPU.")
    for is_large in (False, True):
        chosen = [own for name, own in jobs.items() if (name in large) == is_large]
        left = [
            job for same in zip(*chosen, strict=True) for job in same if not job.outcome.exists()
        ]
        if is_large and left:
            workers.stop()  # their memory is needed
        run = _on_all_threads if is_large else _on_one_thread
        tracker.tell()
        for finished in workers.map(run, left, tracker.tell, tracker.tell, here=is_large or on_gpu):
            if not finished:
                raise HippoADError(
                    f"a fold could not be trained: {WORKER_DIED.cause}", "Lower --jobs"
                )
            tracker.tell()


def _on_one_thread(job: FoldJob, after_epoch: Callable[[], None]) -> bool:
    with one_thread():
        return _on_all_threads(job, after_epoch)


def _on_all_threads(job: FoldJob, after_epoch: Callable[[], None]) -> bool:
    with ALONE:
        if not job.outcome.exists():
            train_fold(job, after_epoch)
    return True


class _Tracker:
    """Follows the folds' logs, which a worker on another machine can write too."""

    def __init__(self, jobs: Jobs, options: Options) -> None:
        self._jobs, self._options = jobs, options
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
        self._options.on_step("Training", done / max(total, 1e-9))

    def _read(self, job: FoldJob, name: str, number: int) -> None:
        if job in self._finished:
            return
        if job.outcome.exists():
            self._finished.add(job)
        with suppress(OSError):
            log = json.loads(job.log.read_bytes())
            if log != self._logs.get(job):
                self._logs[job] = log
                self._options.on_epochs(name, number, log["history"])

    def _work(self, jobs: Sequence[FoldJob]) -> tuple[float, float, float]:
        """A model's seconds for each epoch, its epochs so far, and how many it will likely need."""
        logs = {job: self._logs[job] for job in jobs if job in self._logs}
        done = {job: len(logs[job]["history"]) if job in logs else 0 for job in jobs}
        stopped = [done[job] for job in jobs if job in self._finished]
        usual = mean(stopped or [jobs[0].lesson.settings.epochs])
        expected = [n if job in self._finished else max(n + 1, usual) for job, n in done.items()]
        return (
            mean([log["seconds"] for log in logs.values()] or [0]),
            sum(done.values()),
            sum(expected),
        )
