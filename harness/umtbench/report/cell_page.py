"""A cell's page: its scores, paired tests, and every sentence of its headline test."""

from collections.abc import Iterator

from umtbench.analysis.evidence import Evidence
from umtbench.common.errors import InputError
from umtbench.report import comparisons
from umtbench.report.layout import Layout
from umtbench.results.model import Job
from umtbench.results.statistics import read_statistics
from umtbench.scoring.metrics.chrf import CHRF


def write_cell_page(layout: Layout, name: str) -> None:
    evidence, job = layout.evidence, layout.evidence.jobs[name]
    grids = [comparisons.scores(layout, [name]), *comparisons.paired_tests(layout, [name])]
    try:
        sentences, lost = _sentences(evidence, job), None
    except InputError as error:
        sentences, lost = None, str(error).replace(f"{evidence.folder.root}/", "")
    layout.site.page(
        layout.cell_pages[name],
        "cell",
        comparable=evidence.comparable,
        job=job,
        tables=[layout.site.table(grid, layout.prefix, name) for grid in grids],
        sentences=sentences,
        lost=lost,
        failures=[r for r in evidence.comparable.results if r.failed and r.job.cell.id == name],
        credits=job.data.credits,
    )


def _sentences(evidence: Evidence, job: Job) -> dict[str, object]:
    test, read = job.tests[0], evidence.folder.store.read
    return {
        "languages": job.cell.languages,
        "source": read(test.source),
        "references": list(map(read, test.references)),
        "outputs": list(_outputs(evidence, job.cell.id)),
    }


def _outputs(evidence: Evidence, name: str) -> Iterator[dict[str, object]]:
    """Every system's first seed, and then its best and its worst where those differ from it."""
    cells = [(runs, cell) for runs in evidence.systems if (cell := runs.cells.get(name)) and cell.scored]
    shown = set()
    for choose in (None, max, min):
        for runs, cell in cells:
            result, final = cell.scored[cell.bleus.index(choose(cell.bleus)) if choose else 0]
            if (runs, final.translation.output) not in shown:
                shown.add((runs, final.translation.output))
                statistics = read_statistics(evidence.folder, result.job, final, [CHRF])[CHRF]
                yield {
                    "name": runs.title + f", seed {result.job.seed}" * (len(cell.full) > 1),
                    "first": choose is None,
                    "lines": evidence.folder.store.read(final.translation.output),
                    "chrf": CHRF.score(statistics).astype(float).round(1).tolist(),
                }
