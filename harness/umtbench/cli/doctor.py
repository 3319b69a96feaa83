"""`bench doctor`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from umtbench.cli.output import show
from umtbench.common.config import Config
from umtbench.common.terminal import terminal_width, wrap, wrap_after
from umtbench.settings import NameOrPath, Out

if TYPE_CHECKING:
    from umtbench.runtimes.probes import DoctorFinding


class DoctorKeys(Config):
    suite: NameOrPath = Field("stress-test", description="The suite whose data is looked for.")
    tier: str | None = Field(None, description="Which of the suite's data. Default: small.")
    out: Out = Path("runs")
    gpu: bool = Field(
        False, description="Instead, check mapping, training and search on the GPU, and print their speeds."
    )
    format: Literal["table", "json"] = Field("table", description="How to print the findings.")


def doctor(keys: DoctorKeys) -> int:
    from umtbench.doctor.examine import examine
    from umtbench.doctor.gpu import examine_gpu

    findings = examine_gpu() if keys.gpu else examine(keys.suite, tier=keys.tier, out=keys.out)
    faults = ", ".join(finding.check for finding in findings if finding.status == "fault")
    if keys.format == "json":
        show(json.dumps([asdict(finding) for finding in findings], indent=1))
    elif keys.gpu:
        _show_table(findings, f"Checks that failed: {faults}." if faults else "The GPU agrees with the CPU.")
    else:
        _show_table(
            findings, f"Faults that stop a run: {faults}." if faults else "Nothing stops a local run."
        )
    return int(bool(faults))


def _show_table(findings: Sequence["DoctorFinding"], verdict: str) -> None:
    lines, width = [], terminal_width()
    for finding in findings:
        lines += wrap_after(f"{finding.status:<7}{finding.check:<16}", finding.detail, width)
        if finding.remedy:
            lines += filter(None, wrap_after(" " * 23, f"Remedy: {finding.remedy}", width))
    show("\n".join(lines), "\n".join(wrap(verdict, width)))
