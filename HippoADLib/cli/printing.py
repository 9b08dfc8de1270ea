"""What the command prints: lines for a person, or JSON lines for Slicer."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from HippoADLib.results import files, wording
from HippoADLib.results.result import Result


class TextPrinter:
    def step(self, name: str, done: float) -> None:
        """A scan takes seconds, so its steps are not worth a line."""

    def result(self, result: Result) -> None:
        if result.status != "ok":
            self.error(f"{result.status}: {result.message}")
            return
        volumes = ((side, result.measurements[f"{side}_mm3"]) for side in ("left", "right"))
        parts = [f"{side} {volume:,.0f} mm³" for side, volume in volumes if volume]
        parts += [f"score {p['score']:.2f} ({p['model']['name']})" for p in result.predictions]
        print(f"{result.id}: {', '.join(parts) or 'done'}. {result.message}".rstrip(), flush=True)

    def error(self, message: str) -> None:
        print(f"hippoad: {message}", file=sys.stderr, flush=True)

    def summary(self, results: Sequence[Result], out: Path) -> None:
        done = [result for result in results if result.status == "ok"]
        if not done:
            return
        for prediction in done[0].predictions:
            print("", *wording.model_sentences(prediction["model"]), sep="\n")
        page = out / done[0].id / files.REPORT if len(results) == 1 else out / files.CONTACT_SHEET
        print(f"\n{len(done)} of {len(results)} done. The results are in {out.absolute()}")
        print(f"Look at the outlines in {page.absolute()}")


class JsonPrinter(TextPrinter):
    """Each line is ASCII, so the reader's code page does not matter."""

    def step(self, name: str, done: float) -> None:
        self._line(event="step", name=name, done=done)

    def result(self, result: Result) -> None:
        self._line(event="result", id=result.id, status=result.status, message=result.message)

    def error(self, message: str) -> None:
        self._line(event="error", message=message)

    def summary(self, results: Sequence[Result], out: Path) -> None:
        self._line(event="finished", out=str(out.absolute()))

    def _line(self, **fields: object) -> None:
        print(json.dumps(fields), flush=True)
