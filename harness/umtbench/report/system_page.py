"""A system's page: the scores behind its verdicts, its errors, stages and seeds, and its warnings."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from umtbench.analysis.runs import SystemRuns
from umtbench.analysis.verdicts import VERDICT_RULE
from umtbench.html.entries import INTERVAL_NOTE
from umtbench.html.site import RenderedChart, RenderedTable
from umtbench.report import paper_tables, run_details, stability, system_charts
from umtbench.report.section import ReportSection
from umtbench.report.signatures import label_chart
from umtbench.report.system_errors import SystemErrors
from umtbench.report.verdict_tables import TypicalOutputs, evidence_table, outputs_behind


@dataclass(frozen=True)
class SystemSummary:
    """The parts of a system's page that the first page also shows."""

    runs: SystemRuns
    href: str
    seeds: str
    outputs: dict[str, TypicalOutputs]
    """By the key of the question."""
    stages: list[RenderedChart]
    lexicons: list[RenderedChart]
    notes: run_details.PlacesByMessage
    provenance: run_details.Provenance


class SystemCharts(NamedTuple):
    stages: list[RenderedChart]
    lexicons: list[RenderedChart]


def add_system_charts(section: ReportSection, runs: SystemRuns) -> SystemCharts:
    site, owner = section.site, (section.prefix, runs.title)
    comparable, stages, lexicons = section.analysis.comparable, [], list(system_charts.bli_chart(runs))
    # Scores with different signatures go in different charts.
    for signature in comparable.signatures:
        part = replace(runs, cells={name: c for name, c in runs.cells.items() if c.signature == signature})
        stages += [label_chart(comparable, c, signature) for c in system_charts.stage_chart(part)]
        lexicons += [label_chart(comparable, c, signature) for c in system_charts.bli_bleu_chart(part)]
    return SystemCharts(*([site.figure(chart, *owner) for chart in charts] for charts in (stages, lexicons)))


def write_system_page(
    section: ReportSection, runs: SystemRuns, charts: SystemCharts, errors: SystemErrors
) -> SystemSummary:
    site, owner = section.site, (section.prefix, runs.title)
    summary = SystemSummary(
        runs=runs,
        href=section.system_pages[runs],
        seeds=run_details.describe_seeds(runs),
        outputs={a.question.key: one for a in section.answers(runs) if (one := outputs_behind(section, a))},
        stages=charts.stages,
        lexicons=charts.lexicons,
        notes=run_details.notes(runs.results),
        provenance=run_details.Provenance.of(runs.results),
    )
    site.page(
        summary.href,
        "system",
        comparable=section.analysis.comparable,
        system=summary,
        params=run_details.parameters(runs),
        rule=VERDICT_RULE,
        verdicts=[
            RenderedTable(evidence_table(section, runs, answer), answer.question.key, {})
            for answer in section.answers(runs)
        ],
        errors=errors,
        interval_note=INTERVAL_NOTE,
        by_stage=site.table(paper_tables.by_stage(section, runs), *owner),
        by_seed=site.table(stability.by_seed(section, runs), *owner),
        failures=[result for result in runs.results if result.failed],
        warnings=run_details.warnings(runs.results),
    )
    return summary
