"""What the first page shows of a suite of sweeps."""

from umtbench.analysis.runs import by_system
from umtbench.html.site import Site
from umtbench.report import remarks, resources
from umtbench.report.signatures import with_signature, with_signatures
from umtbench.report.studies.analyse import analyse
from umtbench.report.studies.claims import claims
from umtbench.results.comparable import ComparableResults
from umtbench.results.folder import ResultsFolder


def study_section(
    site: Site, prefix: str, comparable: ComparableResults, folder: ResultsFolder
) -> dict[str, object]:
    systems = by_system(comparable.results)
    studies = analyse(systems, folder)
    for study in studies:
        if comparable.labels:
            study.scope += f", {comparable.labels[study.signature]}"
        study.charts = [with_signature(comparable, chart, study.signature) for chart in study.charts]
        study.tables = [with_signatures(comparable, g, [study.signature] * len(g.rows)) for g in study.tables]
    jobs = {result.job.cell.id: result.job for result in comparable.results}.values()
    return {
        "claims": site.table(claims(comparable.suite, comparable.tier, studies), prefix),
        "studies": [
            (
                study,
                [site.figure(chart, prefix, study.sweep.name) for chart in study.charts],
                [site.table(grid, prefix, study.sweep.name) for grid in study.tables],
            )
            for study in studies
        ],
        "systems": [
            {
                "runs": runs,
                "params": remarks.parameters(runs),
                "notes": remarks.notes(runs.results),
                "provenance": remarks.Provenance.of(runs.results),
            }
            for runs in systems
        ],
        "data": [site.table(resources.corpus_sizes(list(jobs)), prefix)],
        "cost": [site.table(resources.costs({runs: runs.title for runs in systems}), prefix)],
    }
