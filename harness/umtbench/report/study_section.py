"""The section of the first page for a suite of sweeps."""

from umtbench.analysis.best_point import best_points
from umtbench.analysis.runs import by_system
from umtbench.html.site import Site
from umtbench.report import data_and_cost, run_details
from umtbench.report.signatures import label_chart, with_signatures
from umtbench.report.studies.analyse import analyse
from umtbench.report.studies.best_points import best_point_table
from umtbench.report.studies.claims import claims_table
from umtbench.results.comparable import ComparableResults
from umtbench.results.folder import ResultsFolder
from umtbench.results.metrics import ordered_metrics
from umtbench.scoring.metrics.bleu import BLEU


def study_section(
    site: Site, prefix: str, comparable: ComparableResults, folder: ResultsFolder, headline: str | None
) -> dict[str, object]:
    systems = by_system(comparable.results)
    metric = ordered_metrics(comparable.results, headline)[0]
    studies = analyse(systems, folder, metric)
    for study in studies:
        if comparable.labels:
            study.scope += f", {comparable.labels[study.signature]}"
        study.charts = [label_chart(comparable, chart, study.signature) for chart in study.charts]
        study.tables = [with_signatures(comparable, g, [study.signature] * len(g.rows)) for g in study.tables]
    jobs = {result.job.cell.id: result.job for result in comparable.results}.values()
    return {
        "headline": metric,
        "best": [
            (site.table(best_point_table(point), prefix, point.sweep), point.command)
            for point in best_points(systems, metric, folder)
        ],
        "claims": site.table(
            claims_table(comparable.suite, comparable.tier, studies if metric is BLEU else []), prefix
        ),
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
                "params": run_details.parameters(runs),
                "notes": run_details.notes(runs.results),
                "provenance": run_details.Provenance.of(runs.results),
            }
            for runs in systems
        ],
        "data": [site.table(data_and_cost.corpus_sizes(list(jobs)), prefix)],
        "cost": [site.table(grid, prefix) for grid in data_and_cost.costs(systems, lambda runs: runs.title)],
    }
