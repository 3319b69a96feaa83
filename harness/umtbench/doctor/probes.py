"""Looking at parts of a machine that may be broken or hung, without failing or hanging too."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "note", "fault"]
"""A fault stops the default, local run. A note is for something that only other runs need."""

PATIENCE = 30  # seconds; a busy machine must not pass for a broken one


@dataclass(frozen=True)
class DoctorFinding:
    check: str
    status: Status
    detail: str
    remedy: str | None = None


@dataclass(frozen=True)
class Probe:
    """A look at one thing, and what it means if that fails or takes too long."""

    check: str
    look: Callable[["Probe"], Iterator[DoctorFinding]]
    severity: Status
    remedy: str

    def fine(self, detail: str) -> DoctorFinding:
        return DoctorFinding(self.check, "ok", detail)

    def failed(self, detail: str, remedy: str | None = None) -> DoctorFinding:
        return DoctorFinding(self.check, self.severity, detail, remedy or self.remedy)


def side_by_side(*probes: Probe) -> Iterator[DoctorFinding]:
    """In daemon threads, not a pool's, so that one that never returns cannot hold up the exit."""
    found: dict[Probe, list[DoctorFinding]] = {}

    def look(probe: Probe) -> None:
        try:
            found[probe] = list(probe.look(probe))
        except Exception as error:  # Whatever a broken machine raises is a finding.
            found[probe] = [probe.failed(f"could not be checked: {error}")]

    deadline = time.monotonic() + PATIENCE
    threads = [threading.Thread(target=look, args=[probe], daemon=True) for probe in probes]
    for thread in threads:
        thread.start()
    for probe, thread in zip(probes, threads, strict=True):
        thread.join(deadline - time.monotonic())
        yield from found.get(probe, [probe.failed(f"no answer in {PATIENCE} seconds")])
