"""`bench doctor`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from pydantic import Field

from umtbench.cli.output import show
from umtbench.common.config import Config
from umtbench.common.terminal import terminal_width, wrap, wrap_after
from umtbench.settings import NameOrPath, Out


class DoctorKeys(Config):
    suite: NameOrPath = Field("stress-test", description="The suite whose data is looked for.")
    tier: str | None = Field(None, description="Which of the suite's data. Default: small.")
    out: Out = Path("runs")
    format: Literal["table", "json"] = Field("table", description="How to print the findings.")


def doctor(keys: DoctorKeys) -> int:
    from umtbench.doctor.examine import examine

    findings = examine(keys.suite, tier=keys.tier, out=keys.out)
    faults = [finding.check for finding in findings if finding.status == "fault"]
    if keys.format == "json":
        show(json.dumps([asdict(finding) for finding in findings], indent=1))
    else:
        lines, width = [], terminal_width()
        for finding in findings:
            lines += wrap_after(f"{finding.status:<7}{finding.check:<16}", finding.detail, width)
            if finding.remedy:
                lines += filter(None, wrap_after(" " * 23, f"Remedy: {finding.remedy}", width))
        verdict = f"Faults that stop a run: {', '.join(faults)}." if faults else "Nothing stops a local run."
        show("\n".join(lines), "\n".join(wrap(verdict, width)))
    return int(bool(faults))
