"""`bench doctor`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from pydantic import Field

from umtbench.cli.output import show
from umtbench.common.config import Config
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
        lines = []
        for finding in findings:
            lines.append(f"{finding.status:<7}{finding.check:<16}{finding.detail}")
            if finding.remedy:
                lines.append(f"{'':<23}Remedy: {finding.remedy}")
        verdict = f"Faults that stop a run: {', '.join(faults)}." if faults else "Nothing stops a local run."
        show("\n".join(lines), verdict)
    return int(bool(faults))
