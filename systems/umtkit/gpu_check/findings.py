"""The results of the checks."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    check: str
    status: str  # "ok", "note" or "fault"
    detail: str
    remedy: str | None = None
    figures: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Deviation:
    """How far a result of the card is from the right one."""

    name: str
    value: float
    limit: float

    @property
    def is_allowed(self) -> bool:
        return self.value <= self.limit  # This is false for NaN.

    def __str__(self) -> str:
        return f"{self.name} {self.value:.2g} (limit {self.limit:g})"


REPORT_IT = "try another card or another build of torch, and report this output if that fails too"


def judge(check: str, deviations: Sequence[Deviation]) -> Finding:
    figures = {deviation.name: deviation.value for deviation in deviations}
    if wrong := [deviation for deviation in deviations if not deviation.is_allowed]:
        return Finding(check, "fault", f"wrong results: {', '.join(map(str, wrong))}", REPORT_IT, figures)
    return Finding(check, "ok", f"agrees with the CPU: {', '.join(map(str, deviations))}", None, figures)
