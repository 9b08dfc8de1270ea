"""A check's value for one scan, and the record of all that a scan went through."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from HippoADLib.catalogue.checks import CHECKS, Check
from HippoADLib.errors import RefusalError


@dataclass(frozen=True)
class Finding:
    """`key` is the check's in `catalogue/checks.py`. `remedy` replaces the check's own."""

    key: str
    value: float
    side: str = ""
    remedy: str = ""

    @property
    def check(self) -> Check:
        return CHECKS[self.key]

    @property
    def name(self) -> str:
        name = self.check.stored_as or self.key
        return f"{self.side}_{name}" if self.side else name

    @property
    def margin(self) -> float:
        return self.check.limits.margin(self.value)

    @property
    def passed(self) -> bool:
        return self.margin >= 0  # which NaN is not

    def refusal(self) -> RefusalError:
        size = "small" if self.value < self.check.limits.typical else "large"
        cause = self.check.cause.format(side=self.side, value=self.value, size=size)
        return RefusalError(cause, self.remedy or self.check.remedy)

    def as_json(self, refused: bool) -> dict[str, Any]:
        withheld = refused and self.check.is_volume
        return {
            "value": None if withheld else round(self.value, 4),
            "low": self.check.limits.low,
            "high": self.check.limits.high,
            "margin": None if withheld else round(self.margin, 2),
            "passed": self.passed,
        }


@dataclass
class Checklist:
    findings: list[Finding] = field(default_factory=list)

    def require(self, findings: Iterable[Finding]) -> None:
        """Record each in turn, and refuse at the first that fails."""
        for finding in findings:
            self.findings.append(finding)
            if not finding.passed:
                raise finding.refusal()
