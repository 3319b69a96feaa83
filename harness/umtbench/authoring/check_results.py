"""The results of `bench check`, and their form as a table."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import BaseModel

from umtbench.common.tables import Table
from umtbench.results.model import Failure

CheckStatus = Literal["pass", "warn", "fail", "skip"]


class CheckResult(BaseModel, frozen=True):
    """An object of `bench check format=json`."""

    check: str
    status: CheckStatus
    detail: str
    remedy: str | None = None
    log_tail: str | None = None

    @classmethod
    def of_failure(cls, check: str, failure: Failure, remedy: str) -> Self:
        detail = f"{failure.step}: {failure.cause}"
        return cls(check=check, status="fail", detail=detail, remedy=remedy, log_tail=failure.log_tail)


def render(results: Sequence[CheckResult]) -> str:
    """Return a row for each check, followed by the remedy and the log of each fault."""
    rows = [
        [result.check, result.status.upper() if result.remedy else result.status, result.detail]
        for result in results
    ]
    blocks = [Table(["check", "result", "detail"], rows).as_text()]
    for result in results:
        if result.remedy:
            log = textwrap.indent(result.log_tail or "", "    | ")
            blocks.append(f"{result.status.upper()} {result.check}: {result.remedy}\n{log}".rstrip())
    counts: Counter[str] = Counter(result.status for result in results)
    summary = "{pass} passed, {fail} failed, {warn} warned, {skip} skipped"
    return "\n\n".join([*blocks, summary.format_map(counts)])
