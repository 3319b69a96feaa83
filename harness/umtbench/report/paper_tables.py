"""The headline metric as Marchisio et al. (2020) show BLEU: by data condition, dataset, test and stage."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean

from umtbench.analysis.questions import is_non_parallel
from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.html.entries import INTERVAL_NOTE, describe_directions
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, Label, number_entry
from umtbench.report.published_tables import PAPER_LABEL
from umtbench.report.section import ReportSection
from umtbench.report.signatures import with_signatures
from umtbench.results.comparable import signature_of
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.suite.protocol import CellOutline

_CONDITIONS = ["parallel", "disjoint", "monolingual", "different-domain"]


def by_condition(section: ReportSection) -> Grid:
    """The paper's Table 3: BLEU on one corpus under each data condition."""
    cells = section.analysis.cells
    compared = {(cell.pair, cell.corpus) for cell in cells if not is_non_parallel(cell)}
    groups: dict[tuple[str, str, str, str], dict[SystemRuns, CellRuns]] = {}
    for runs, cell in _unsupervised_cells(section):
        if (key := (cell.job.cell.pair, cell.job.cell.corpus)) in compared:
            groups.setdefault((*key, cell.test, cell.signature), {})[runs] = cell
    shown = [cell for cell in cells if (cell.pair, cell.corpus) in {key[:2] for key in groups}]
    columns = list(dict.fromkeys(_heading(c) for name in _CONDITIONS for c in shown if c.condition == name))
    rows: list[GridRow] = []
    signatures: list[str | None] = []
    for (pair, corpus, test, signature), systems in groups.items():
        row_cells = [cell for cell in cells if (cell.pair, cell.corpus) == (pair, corpus)]
        row_cells = section.analysis.cells_with_signature(row_cells, test, signature)
        ids = [next((cell.id for cell in row_cells if _heading(cell) == name), None) for name in columns]
        for system, (floor, ceiling, *entries) in _rows(section, systems, row_cells, ids):
            with_losses = [_with_loss(entry, ceiling) for entry in entries]
            rows.append(([pair, corpus, test, system], [floor, ceiling, *with_losses]))
            signatures.append(None if system == PAPER_LABEL else signature)
    title = section.analysis.headline.title
    caption = (
        f"Mean {title}, as in the paper's Table 3. In brackets: that {title} minus the supervised {title}. "
    )
    caption += describe_directions([section.analysis.headline])
    labels = ["Pair", "Corpus", "Test", "System"]
    grid = Grid("Data conditions", caption + INTERVAL_NOTE, labels, ["Floor", "Supervised", *columns], rows)
    return with_signatures(section.analysis.comparable, grid, signatures)


def by_dataset(section: ReportSection) -> Grid:
    """The paper's Table 4: BLEU on non-parallel text from each corpus."""
    cells = section.analysis.cells
    groups: dict[tuple[str, str, str], dict[SystemRuns, CellRuns]] = {}
    for runs, cell in _unsupervised_cells(section):
        if is_non_parallel(cell.job.cell):
            groups.setdefault((cell.job.cell.pair, cell.test, cell.signature), {})[runs] = cell
    corpora = list(dict.fromkeys(cell.corpus for cell in cells if is_non_parallel(cell)))
    rows: list[GridRow] = []
    signatures: list[str | None] = []
    for (pair, test, signature), systems in groups.items():
        same_pair = [cell for cell in cells if cell.pair == pair]
        row_cells = section.analysis.cells_with_signature(same_pair, test, signature)
        non_parallel = list(filter(is_non_parallel, row_cells))
        ids = [next((cell.id for cell in non_parallel if cell.corpus == name), None) for name in corpora]
        for system, entries in _rows(section, systems, row_cells, ids):
            rows.append(([pair, test, system], entries))
            signatures.append(None if system == PAPER_LABEL else signature)
    metric = section.analysis.headline
    caption = f"Mean {metric.title} on non-parallel text from each corpus, as in the paper's Table 4. "
    caption += describe_directions([metric]) + INTERVAL_NOTE
    grid = Grid("Datasets", caption, ["Pair", "Test", "System"], ["Floor", "Supervised", *corpora], rows)
    return with_signatures(section.analysis.comparable, grid, signatures)


def _unsupervised_cells(section: ReportSection) -> Iterator[tuple[SystemRuns, CellRuns]]:
    for cell, runs in product(section.analysis.cells, section.analysis.systems):
        if not runs.supervised and cell.id in runs.cells:
            yield runs, runs.cells[cell.id]


def _rows(
    section: ReportSection,
    systems: dict[SystemRuns, CellRuns],
    cells: Sequence[CellOutline],
    ids: Sequence[str | None],
) -> Iterator[tuple[Label, list[Entry]]]:
    """Yield the floor, the ceiling and the scores of `ids`, for each system and for the paper."""
    metric = section.analysis.headline
    for runs, cell in systems.items():
        entries = [
            section.score_entry(runs.cells.get(i), cell.test, metric=metric) if i else NOT_APPLICABLE
            for i in ids
        ]
        ceiling = section.ceiling_entry(cell.job, runs.system.pretraining, metric)
        yield section.system_link(runs), [section.floor_entry(cell), ceiling, *entries]
    supervised = next((cell.id for cell in cells if cell.condition == "supervised"), None)
    published = [section.published.get(name or "") for name in (supervised, *ids)]
    if any(published[1:]) and metric is BLEU:
        yield (
            PAPER_LABEL,
            [NOT_APPLICABLE, *(number_entry(c.bleu if c else None, "quoted") for c in published)],
        )


def _with_loss(entry: Entry, ceiling: Entry) -> Entry:
    if entry.value is None or ceiling.value is None:
        return entry
    return replace(entry, loss=entry.value - ceiling.value)


def _heading(cell: CellOutline) -> str:
    return f"Different domain: {cell.target_corpus}" if cell.target_corpus else cell.condition.capitalize()


def by_test(section: ReportSection) -> Iterator[Grid]:
    """Yield a table for each BLEU signature, because the tests may have different numbers of references."""
    jobs = [job for job in section.analysis.jobs_in_order if len(job.tests) > 1]
    for signature in dict.fromkeys(floor.bleu_signature for job in jobs for floor in job.floors.values()):
        tests_of = {job.cell.id: [t for t in job.floors if signature_of(job, t) == signature] for job in jobs}
        columns = list(dict.fromkeys(test for tests in tests_of.values() for test in tests))
        rows: list[GridRow] = []
        for (name, tests), runs in product(tests_of.items(), section.analysis.systems):
            if tests and (cell := runs.cells.get(name)):
                entries = [_test_entry(section, cell, t) if t in tests else NOT_APPLICABLE for t in columns]
                rows.append(([section.cell_link(name), section.system_link(runs)], entries))
        caption = (
            f"Mean {section.analysis.headline.title} of each cell on each test. A shaded test is in domain: "
            f"it was held out of the cell's training corpus. BLEU signature: {signature}"
        )
        yield Grid("Training text by test", caption, ["Cell", "System"], columns, rows)


def _test_entry(section: ReportSection, cell: CellRuns, test: str) -> Entry:
    metric = section.analysis.headline
    entry = section.score_entry(cell, test, metric=metric)
    if entry.value is None:
        return entry
    note, heat = _second_metric_note(cell, test, None, metric), None
    if (floor := cell.floor_on(metric, test)) is not None:
        note += f", floor {metric.show(floor)}"
    if test == cell.job.cell.corpus:
        note, heat = f"{note}, in domain", 0.2
    return replace(entry, margin=None, details=[note, *entry.details], heat=heat)


def by_stage(section: ReportSection, runs: SystemRuns) -> Grid:
    """The paper's Figure 2, as a table. BLEU replaces a slow metric, which has only the last stage."""
    headline, rows = section.analysis.headline, list[GridRow]()
    first_stages = (cell.has_scores(headline, cell.test, *runs.stages[:1]) for cell in runs.cells.values())
    metric = headline if any(first_stages) else BLEU
    for name, cell in runs.cells.items():
        entries = [number_entry(cell.floor_on(metric, cell.test), "muted", metric.decimals)]
        for stage in runs.stages:
            entry = section.score_entry(cell, stage=stage, metric=metric)
            note = [] if entry.value is None else [_second_metric_note(cell, cell.test, stage, metric)]
            entries.append(replace(entry, details=note + entry.details))
        rows.append(([section.cell_link(name)], entries))
    caption = (
        f"Mean {metric.title} and {_second_metric(metric).title} after each stage, on each cell's first test."
    )
    grid = Grid("By stage", caption, ["Cell"], ["Floor", *runs.stages], rows)
    grid = with_signatures(section.analysis.comparable, grid, [c.signature for c in runs.cells.values()])
    return grid if runs.stages else replace(grid, rows=[])


def _second_metric(first: Metric) -> Metric:
    return CHRF if first is BLEU else BLEU


def _second_metric_note(cell: CellRuns, test: str, stage: str | None, first: Metric) -> str:
    metric = _second_metric(first)
    return f"{metric.title} {fmean(r.score(metric) or 0 for r in cell.test_results(test, stage) if r):.1f}"
