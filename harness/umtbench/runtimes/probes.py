"""The checks of `bench doctor`, to which each runtime adds its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, Self

Severity = Literal["ok", "note", "fault"]
"""A fault stops the default, local run. A note is about something that only other runs need."""


@dataclass(frozen=True)
class DoctorFinding:
    check: str
    status: Severity
    detail: str
    remedy: str | None = None

    @classmethod
    def from_error(cls, check: str, error: Exception) -> Self:
        """Make a note from an error whose message has the form `cause; remedy`."""
        detail, _, remedy = str(error).rpartition("; ")
        return cls(check, "note", detail, remedy)


@dataclass(frozen=True)
class Probe:
    """One check of the machine, with the severity and remedy to report if it fails or takes too long."""

    check: str
    run: Callable[["Probe"], Iterator[DoctorFinding]]
    severity: Severity
    remedy: str

    def passed(self, detail: str) -> DoctorFinding:
        return DoctorFinding(self.check, "ok", detail)

    def failed(self, detail: str, remedy: str | None = None) -> DoctorFinding:
        return DoctorFinding(self.check, self.severity, detail, remedy or self.remedy)
