"""A system's page: the grounds of its verdicts, its stages and seeds, and all that went wrong."""

from dataclasses import dataclass, replace

from umtbench.analysis.runs import SystemRuns
from umtbench.analysis.verdicts import RULE, verdicts
from umtbench.html.site import Picture, RenderedTable
from umtbench.report import figures, overview, paper_tables, remarks, stability
from umtbench.report.layout import Layout
from umtbench.report.signatures import with_signature


@dataclass(frozen=True)
class SystemSummary:
    """What the first page repeats."""

    runs: SystemRuns
    href: str
    stages: list[Picture]
    lexicons: list[Picture]
    notes: remarks.Remarks
    provenance: remarks.Provenance


def write_system_page(layout: Layout, runs: SystemRuns) -> SystemSummary:
    site, owner = layout.site, (layout.prefix, runs.title)
    comparable, stages, lexicons = layout.evidence.comparable, [], list(figures.rerun_chart(runs))
    # No axis holds scores of two signatures.
    for signature in comparable.signatures:
        own = replace(runs, cells={name: c for name, c in runs.cells.items() if c.signature == signature})
        stages += [with_signature(comparable, chart, signature) for chart in figures.stage_chart(own)]
        lexicons += [with_signature(comparable, chart, signature) for chart in figures.relation_chart(own)]
    summary = SystemSummary(
        runs=runs,
        href=layout.system_pages[runs],
        stages=[site.figure(chart, *owner) for chart in stages],
        lexicons=[site.figure(chart, *owner) for chart in lexicons],
        notes=remarks.notes(runs.results),
        provenance=remarks.Provenance.of(runs.results),
    )
    site.page(
        summary.href,
        "system",
        comparable=comparable,
        system=summary,
        params=remarks.parameters(runs),
        rule=RULE,
        grounds=[
            (verdict, RenderedTable(overview.grounds(layout, runs, verdict), verdict.question.key, {}))
            for verdict in verdicts(runs, layout.evidence.cells_for(runs))
        ],
        by_stage=site.table(paper_tables.by_stage(layout, runs), *owner),
        by_seed=site.table(stability.by_seed(layout, runs), *owner),
        failures=[result for result in runs.results if result.failed],
        warnings=remarks.warnings(runs.results),
    )
    return summary
