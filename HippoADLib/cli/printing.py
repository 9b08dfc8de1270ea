"""What the command prints: lines for a person, or JSON lines for Slicer."""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from HippoADLib.errors import TableError
from HippoADLib.execution.listener import Listener
from HippoADLib.results import change, files, norm_wording, wording
from HippoADLib.results.result import Result
from HippoADLib.results.study import Study

QUIET_SECONDS = 10.0
MAX_PROBLEMS = 200


class Clock:
    """The time that a step has left, from its pace since this run took it up."""

    SETTLING_SECONDS = 3.0

    def __init__(self) -> None:
        self._step, self._since, self._from = "", 0.0, 0.0

    def seconds_left(self, step: str, done: float) -> float | None:
        if step != self._step:
            self._step, self._since, self._from = step, time.monotonic(), done
        spent = time.monotonic() - self._since
        if spent < self.SETTLING_SECONDS or done <= self._from:
            return None
        return spent * (1 - done) / (done - self._from)


class TextPrinter(Listener):
    def __init__(self) -> None:
        self._clock, self._printed = Clock(), time.monotonic()

    def step(self, name: str, done: float) -> None:
        """Only work that takes long is worth a line."""
        left = self._clock.seconds_left(name, done)
        if left and time.monotonic() - self._printed > QUIET_SECONDS:
            self._printed = time.monotonic()
            print(f"{name}: {done:.0%}, {wording.time_left(left)}", flush=True)

    def note(self, text: str) -> None:
        print(text, flush=True)

    def result(self, result: Result) -> None:
        if result.status != "ok":
            self._complain(f"{result.status}: {result.message}")
            return
        parts = [f"{label.lower()} {value}" for label, value in wording.headline_rows(result)]
        parts += map(wording.score_phrase, result.predictions)
        print(f"{result.id}: {'; '.join(parts) or 'done'}. {result.message}".rstrip(), flush=True)

    def change(self, result: Result) -> None:
        if result.status == "ok":
            print(f"{result.name}:", *change.sentences(result), result.message, flush=True)
        else:
            self._complain(f"{result.name}: {result.status}: {result.message}")

    def error(self, error: Exception) -> None:
        if isinstance(error, TableError) and len(error.problems) > 1:
            lines = "".join(f"\n  {problem}" for problem in error.problems[:MAX_PROBLEMS])
            self._complain(f"{error.file} has {len(error.problems)} problems:{lines}")
        else:
            self._complain(str(error))

    def summary(self, results: Sequence[Result], out: Path) -> bool:
        """Whether every scan was done."""
        done = [result for result in results if result.status == "ok"]
        if done:
            self._summarise(done, len(results), out.absolute())
        return len(done) == len(results)

    def changes(self, results: Sequence[Result], out: Path) -> bool:
        """Whether every person was done."""
        done = sum(result.status == "ok" for result in results)
        print(
            f"\n{done} of {len(results)} done. The table is {out.absolute() / files.CHANGE_TABLE}"
        )
        print(f"Look at the aligned scans in {out.absolute() / files.CHANGE_SHEET}")
        return done == len(results)

    def study(self, study: Study, out: Path) -> bool:
        """Whether no scan was refused."""
        rows = next(iter(study.tables.values()), [])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        print("", *study.sentences, "", *table, sep="\n")
        print(f"\nThe report is {out.absolute() / files.REPORT}")
        return study.complete

    def _summarise(self, done: Sequence[Result], count: int, out: Path) -> None:
        for sentence in dict.fromkeys(map(norm_wording.reference_sentence, done)):
            print(sentence)
        for prediction in done[0].predictions:
            own = [f"{wording.score_sentence(prediction, done[0].person)}."] if count == 1 else []
            print("", *own, *wording.model_sentences(prediction["model"]), sep="\n")
        page = out / done[0].id / files.REPORT if count == 1 else out / files.CONTACT_SHEET
        print(f"\n{len(done)} of {count} done. The results are in {out}")
        print(f"Look at the outlines in {page}")

    def _complain(self, message: str) -> None:
        print(f"hippoad: {message}", file=sys.stderr, flush=True)


class JsonPrinter(TextPrinter):
    """Each line is ASCII, so the reader's code page does not matter."""

    def step(self, name: str, done: float) -> None:
        self._line(
            event="step", name=name, done=done, seconds_left=self._clock.seconds_left(name, done)
        )

    def note(self, text: str) -> None:
        self._line(event="note", message=text)

    def epochs(self, model: str, fold: int, history: list[dict[str, Any]]) -> None:
        self._line(event="epochs", model=model, fold=fold, history=history)

    def result(self, result: Result) -> None:
        fields = {name: getattr(result, name) for name in ("id", "input", "status", "message")}
        self._line(event="result", **fields)

    def error(self, error: Exception) -> None:
        self._line(event="error", message=str(error))

    def summary(self, results: Sequence[Result], out: Path) -> bool:
        self._line(event="finished", out=str(out.absolute()))
        return all(result.status == "ok" for result in results)

    def change(self, result: Result) -> None:
        self.result(result)

    def changes(self, results: Sequence[Result], out: Path) -> bool:
        return self.summary(results, out)

    def study(self, study: Study, out: Path) -> bool:
        self._line(event="finished", out=str(out.absolute()))
        return study.complete

    def _line(self, **fields: object) -> None:
        print(json.dumps(fields), flush=True)
