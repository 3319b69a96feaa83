"""What `bench check` found, and how it is printed."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import BaseModel

from umtbench.common.tables import Table
from umtbench.results.model import Failure

Status = Literal["pass", "warn", "fail", "skip"]


class CheckResult(BaseModel, frozen=True):
    """An object of `bench check format=json`."""

    check: str
    status: Status
    detail: str
    remedy: str | None = None
    log_tail: str | None = None

    @classmethod
    def of_failure(cls, check: str, failure: Failure, remedy: str) -> Self:
        detail = f"{failure.step}: {failure.cause}"
        return cls(check=check, status="fail", detail=detail, remedy=remedy, log_tail=failure.log_tail)


def render(findings: Sequence[CheckResult]) -> str:
    """A row for each check, then the remedy and the log of each fault."""
    rows = [[f.check, f.status.upper() if f.remedy else f.status, f.detail] for f in findings]
    blocks = [Table(["check", "result", "detail"], rows).as_text()]
    for finding in findings:
        if finding.remedy:
            log = textwrap.indent(finding.log_tail or "", "    | ")
            blocks.append(f"{finding.status.upper()} {finding.check}: {finding.remedy}\n{log}".rstrip())
    counts: Counter[str] = Counter(finding.status for finding in findings)
    summary = "{pass} passed, {fail} failed, {warn} warned, {skip} skipped"
    return "\n\n".join([*blocks, summary.format_map(counts)])
