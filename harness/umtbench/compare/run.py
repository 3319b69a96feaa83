"""A whole comparison: read, score, test, explain, and write the pages."""

import logging
from pathlib import Path

from pydantic import BaseModel, Field

from umtbench.common.tables import Table
from umtbench.compare.files import read_file_inputs
from umtbench.compare.pages import ComparisonPages
from umtbench.compare.paired_tests import PairedTest, SystemScore, run_paired_tests
from umtbench.compare.settings import CompareSettings
from umtbench.compare.stored import read_stored_inputs
from umtbench.html.exports import text_table
from umtbench.html.site_folder import check_site

log = logging.getLogger(__name__)


class NamedCause(BaseModel, frozen=True):
    cause: str
    sentence: str


class ComparisonResult(BaseModel, frozen=True):
    """What `format=json` prints."""

    page: Path
    metric: str
    summary: str
    causes: list[NamedCause]
    """The largest three."""
    scores: list[SystemScore]
    tests: list[PairedTest]
    not_compared: dict[str, list[str]]
    signatures: list[str]
    notes: list[str]
    tables: list[Table] = Field(exclude=True, repr=False)


def compare_outputs(settings: CompareSettings) -> ComparisonResult:
    check_site(settings.folder, "comparison")
    inputs = read_file_inputs(settings) if settings.hyp else read_stored_inputs(settings)
    for warning in inputs.warnings if settings.hyp else ():
        log.warning("%s", warning)
    findings = run_paired_tests(inputs)
    pages = ComparisonPages(inputs, findings, settings.folder).write()
    return ComparisonResult(
        page=pages.index,
        metric=inputs.metrics[0].name,
        summary=pages.scope + pages.opening.summary,
        causes=[
            NamedCause(cause=s.cause.value, sentence=str(s)) for s in pages.opening.explanation.statements
        ],
        scores=findings.scores,
        tests=findings.tests,
        not_compared=inputs.left_out,
        signatures=inputs.signatures,
        notes=[
            *inputs.notes,
            *(f"Check this first: {text}" for text in pages.opening.explanation.warnings[:3]),
        ],
        tables=list(map(text_table, pages.tables)),
    )
