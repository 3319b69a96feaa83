"""The report: a first page for a results folder, and one for each system and each cell."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from umtbench.analysis.published import load_paper
from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.analysis.verdicts import VERDICT_RULE
from umtbench.common.written import INDEX
from umtbench.html.grid import Grid
from umtbench.html.heat_map import heat_chart
from umtbench.html.site import RenderedTable, Site
from umtbench.html.site_folder import check_site
from umtbench.report import comparisons, data_and_cost, overview, paper_tables, run_details, stability
from umtbench.report.cell_page import sentences_by_cell, write_cell_page
from umtbench.report.pretraining_table import pretraining_table
from umtbench.report.published_tables import published_tables
from umtbench.report.section import ReportSection
from umtbench.report.study_section import study_section
from umtbench.report.system_errors import ErrorSections
from umtbench.report.system_page import SystemSummary, add_system_charts, write_system_page
from umtbench.report.verdict_tables import ALL_QUESTIONS, verdict_table
from umtbench.results.comparable import ComparableResults, split_comparable
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.metrics import stored_metric_name
from umtbench.results.rows import JobResult, signatures


def write_report(out: Path | str = "runs", to: Path | str | None = None, metric: str | None = None) -> Path:
    """Write `index.html` and its files into `to` (by default OUT/report), and return its path."""
    folder, root = ResultsFolder.open(Path(out)), Path(to or Path(out) / "report")
    check_site(root, "report")
    results = current_results(folder)
    return draw_report(folder, results, root, metric and stored_metric_name(metric, results)).finish("report")


def draw_report(
    folder: ResultsFolder, results: Sequence[JobResult], root: Path, metric: str | None = None
) -> Site:
    site = Site(root)
    comparable_sets, sections = split_comparable(results), []
    for number, comparable in enumerate(comparable_sets, 1):
        prefix = f"part {number}" if number > 1 else ""
        if comparable.is_sweep:
            content = study_section(site, prefix, comparable, folder, metric)
        else:
            content = _stress_section(ReportSection(SuiteAnalysis(folder, comparable, metric), site, prefix))
        sections.append(_shared_content(comparable) | content)
    has_stress_test = not all(one.is_sweep or one.is_test_only for one in comparable_sets)
    quoted = [site.table(grid) for grid in published_tables()] if has_stress_test else []
    rules = {"rule": VERDICT_RULE, "questions": ALL_QUESTIONS}
    site.page(INDEX, "report", sections=sections, paper=load_paper(), quoted=quoted, **rules)
    return site


def _stress_section(section: ReportSection) -> dict[str, object]:
    """Write the pages and files of a suite without sweeps, and return its content for the first page."""
    sentences, errors = sentences_by_cell(section.analysis), ErrorSections(section)
    charts = {runs: add_system_charts(section, runs) for runs in section.analysis.systems}
    with section.site.drawing():
        for name, of_cell in sentences.items():
            write_cell_page(section, name, of_cell)
        systems = [write_system_page(section, runs, charts[runs], errors.of(runs)) for runs in charts]
        return _stress_content(section, systems)


def _stress_content(section: ReportSection, systems: Sequence[SystemSummary]) -> dict[str, object]:
    analysis, site = section.analysis, section.site

    def tables(grids: Iterable[Grid]) -> list[RenderedTable]:
        return [site.table(grid, section.prefix) for grid in grids if grid.rows]

    content: dict[str, object] = {
        "systems": systems,
        "headline": analysis.headline,
        "bleu": tables(
            [
                paper_tables.by_condition(section),
                paper_tables.by_dataset(section),
                *paper_tables.by_test(section),
            ]
        ),
        "scores": tables(comparisons.comparison_tables(section, [cell.id for cell in analysis.cells])),
        "stability": tables([stability.by_cell(section)]),
        "data": [] if analysis.comparable.is_test_only else tables(data_and_cost.data_tables(section)),
        "cost": tables(data_and_cost.costs(analysis.all_systems, section.system_link)),
        "hashes": tables([data_and_cost.hashes(section)]),
    }
    if analysis.comparable.is_test_only:
        return content | {"findings": []}
    heat = overview.heat_map(section)
    return content | {
        "under_test": [system for system in systems if system.runs in analysis.systems_under_test],
        "verdicts": tables([verdict_table(section)]),
        "heat": site.table(heat, section.prefix, chart=heat_chart(heat)),
        "protocol": analysis.protocol,
        "findings": tables([overview.finding_table(section), pretraining_table(section)]),
    }


def _shared_content(comparable: ComparableResults) -> dict[str, object]:
    results = comparable.results
    systems = [result.job.system for result in results]
    return {
        "may_know_tests": sorted({one.title for one in systems if one.pretraining == "parallel-or-unknown"}),
        "with_network": sorted({one.title for one in systems if one.network}),
        "comparable": comparable,
        "pending": sum(result.status == "pending" for result in results),
        "failures": [result for result in results if result.failed],
        "warnings": run_details.warnings(results),
        "commands": run_details.Provenance.of(results).commands,
        "signatures": signatures(results),
        "credits": {name: text for result in results for name, text in result.job.data.credits.items()},
    }
