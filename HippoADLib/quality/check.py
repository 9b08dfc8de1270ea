"""One quality check, and the record of all that a scan went through."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from HippoADLib.errors import RefusalError


@dataclass(frozen=True)
class Limits:
    """The range that passes. `typical` is a good scan's value, from which margins are measured."""

    typical: float
    low: float | None = None
    high: float | None = None

    def margin(self, value: float) -> float:
        """1 at the typical value, 0 at a limit, negative past it."""
        limits = [limit for limit in (self.low, self.high) if limit is not None]
        return min((value - limit) / (self.typical - limit) for limit in limits)


@dataclass(frozen=True)
class Check:
    name: str
    value: float
    limits: Limits
    cause: str
    remedy: str
    is_volume: bool = False

    @property
    def margin(self) -> float:
        return self.limits.margin(self.value)

    @property
    def passed(self) -> bool:
        return self.margin >= 0  # which NaN is not


@dataclass
class Checklist:
    done: list[Check] = field(default_factory=list)

    def require(self, checks: Iterable[Check]) -> None:
        """Record each check in turn, and refuse at the first that fails."""
        for check in checks:
            self.done.append(check)
            if not check.passed:
                raise RefusalError(check.cause, check.remedy)

    def as_json(self, with_volumes: bool) -> dict[str, dict[str, Any]]:
        return {
            check.name: {
                "value": round(check.value, 4) if with_volumes or not check.is_volume else None,
                "low": check.limits.low,
                "high": check.limits.high,
                "margin": round(check.margin, 2) if with_volumes or not check.is_volume else None,
                "passed": check.passed,
            }
            for check in self.done
        }
