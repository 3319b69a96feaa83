"""A cell's page: its warnings, scores and paired tests, and the outputs on its headline test."""

from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.common.parallel import parallel_map
from umtbench.report import run_details
from umtbench.report.cell_outputs import Sentences, read_sentences
from umtbench.report.comparisons import comparison_tables
from umtbench.report.section import ReportSection


def sentences_by_cell(analysis: SuiteAnalysis) -> dict[str, Sentences]:
    by_cell = parallel_map(lambda job: read_sentences(analysis, job), list(analysis.jobs.values()))
    return dict(zip(analysis.jobs, by_cell, strict=True))


def write_cell_page(section: ReportSection, name: str, sentences: Sentences) -> None:
    analysis, job = section.analysis, section.analysis.jobs[name]
    results = [result for result in analysis.comparable.results if result.job.cell.id == name]
    warnings = run_details.warnings(results)
    resampled = (scores for cell, scores in analysis.resampled.items() if cell.job.cell.id == name)
    section.site.page(
        section.cell_pages[name],
        "cell",
        comparable=analysis.comparable,
        job=job,
        documents=next((metric.documents for scores in resampled for metric in scores.values()), None),
        tables=[
            section.site.table(grid, section.prefix, name) for grid in comparison_tables(section, [name])
        ],
        sentences=sentences,
        failures=[result for result in results if result.failed],
        job_warnings={text: places for text, places in warnings.items() if text not in job.data.warnings},
        credits=job.data.credits,
    )
