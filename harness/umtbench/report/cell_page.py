"""A cell's page: its scores, paired tests, and every sentence of its headline test."""

from collections.abc import Iterator

from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.common.errors import InputError
from umtbench.report.comparisons import comparison_tables
from umtbench.report.section import ReportSection
from umtbench.results.model import Job
from umtbench.results.statistics import read_statistics
from umtbench.scoring.metrics.chrf import CHRF


def write_cell_page(section: ReportSection, name: str) -> None:
    analysis, job = section.analysis, section.analysis.jobs[name]
    grids = comparison_tables(section, [name])
    try:
        sentences, read_error = _sentences(analysis, job), None
    except InputError as error:
        sentences, read_error = None, str(error).replace(f"{analysis.folder.root}/", "")
    section.site.page(
        section.cell_pages[name],
        "cell",
        comparable=analysis.comparable,
        job=job,
        tables=[section.site.table(grid, section.prefix, name) for grid in grids],
        sentences=sentences,
        read_error=read_error,
        failures=[r for r in analysis.comparable.results if r.failed and r.job.cell.id == name],
        credits=job.data.credits,
    )


def _sentences(analysis: SuiteAnalysis, job: Job) -> dict[str, object]:
    test, read = job.tests[0], analysis.folder.store.read
    return {
        "languages": job.cell.languages,
        "source": read(test.source),
        "references": list(map(read, test.references)),
        "outputs": list(_outputs(analysis, job.cell.id)),
    }


def _outputs(analysis: SuiteAnalysis, name: str) -> Iterator[dict[str, object]]:
    """Yield each system's first seed, then its best and its worst seed if their outputs are different."""
    cells = [(runs, cell) for runs in analysis.systems if (cell := runs.cells.get(name)) and cell.scored]
    shown = set()
    for choose in (None, max, min):
        for runs, cell in cells:
            result, final = cell.scored[cell.bleus.index(choose(cell.bleus)) if choose else 0]
            if (runs, final.translation.output) not in shown:
                shown.add((runs, final.translation.output))
                statistics = read_statistics(analysis.folder, result.job, final, [CHRF])[CHRF]
                seed = f", seed {result.job.seed}" if len(cell.full_runs) > 1 else ""
                yield {
                    "name": runs.title + seed,
                    "isFirstSeed": choose is None,
                    "lines": analysis.folder.store.read(final.translation.output),
                    "chrf": CHRF.score(statistics).astype(float).round(1).tolist(),
                }
