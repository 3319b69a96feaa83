"""BLEU as Marchisio et al. (2020) table it: by data condition, by dataset, by test and by stage."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean

from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.verdicts import gain, unaligned
from umtbench.html.grid import NOT_APPLICABLE, NOT_RUN, Entry, Grid, GridRow, Label, figure
from umtbench.report.layout import Layout
from umtbench.report.quoted import QUOTED
from umtbench.report.signatures import with_signatures
from umtbench.results.comparable import signature_of
from umtbench.suite.protocol import CellOutline

_ORDER = ["parallel", "disjoint", "monolingual", "different-domain"]
INTERVAL = "± is the 95% interval, from the choice of test sentences and, if there are several, of seeds."


def conditions(layout: Layout) -> Grid:
    """Table 3: one corpus under ever less favourable conditions."""
    cells = layout.evidence.cells
    compared = {(cell.pair, cell.corpus) for cell in cells if not unaligned(cell)}
    keys: dict[tuple[str, str, str, str], dict[SystemRuns, CellRuns]] = {}
    for runs, cell in _unsupervised(layout):
        if (key := (cell.job.cell.pair, cell.job.cell.corpus)) in compared:
            keys.setdefault((*key, cell.test, cell.signature), {})[runs] = cell
    shown = [c for c in cells if (c.pair, c.corpus) in {key[:2] for key in keys} and c.condition in _ORDER]
    columns = list(dict.fromkeys(map(_column, sorted(shown, key=lambda c: _ORDER.index(c.condition)))))
    rows: list[GridRow] = []
    signatures: list[str | None] = []
    for (pair, corpus, test, signature), systems in keys.items():
        own = [cell for cell in cells if (cell.pair, cell.corpus) == (pair, corpus)]
        own = layout.evidence.cells_with_signature(own, test, signature)
        places = [next((cell.id for cell in own if _column(cell) == name), None) for name in columns]
        for system, (floor, ceiling, *entries) in _rows(layout, systems, own, places, test):
            with_losses = [_with_loss(entry, ceiling) for entry in entries]
            rows.append(([pair, corpus, test, system], [floor, ceiling, *with_losses]))
            signatures.append(None if system == QUOTED else signature)
    caption = f"BLEU, as in the paper's Table 3. In brackets, the loss against supervised. {INTERVAL}"
    labels = ["Pair", "Corpus", "Test", "System"]
    grid = Grid("Data conditions", caption, labels, ["Floor", "Supervised", *columns], rows)
    return with_signatures(layout.evidence.comparable, grid, signatures)


def datasets(layout: Layout) -> Grid:
    """Table 4: text that is not parallel, from one corpus after another."""
    cells = layout.evidence.cells
    keys: dict[tuple[str, str, str], dict[SystemRuns, CellRuns]] = {}
    for runs, cell in _unsupervised(layout):
        if unaligned(cell.job.cell):
            keys.setdefault((cell.job.cell.pair, cell.test, cell.signature), {})[runs] = cell
    corpora = list(dict.fromkeys(cell.corpus for cell in cells if unaligned(cell)))
    rows: list[GridRow] = []
    signatures: list[str | None] = []
    for (pair, test, signature), systems in keys.items():
        own = layout.evidence.cells_with_signature(
            [cell for cell in cells if cell.pair == pair], test, signature
        )
        places = [next((c.id for c in own if unaligned(c) and c.corpus == name), None) for name in corpora]
        for system, entries in _rows(layout, systems, own, places, test):
            rows.append(([pair, test, system], entries))
            signatures.append(None if system == QUOTED else signature)
    caption = f"BLEU by training corpus, as in the paper's Table 4. {INTERVAL}"
    grid = Grid("Datasets", caption, ["Pair", "Test", "System"], ["Floor", "Supervised", *corpora], rows)
    return with_signatures(layout.evidence.comparable, grid, signatures)


def _unsupervised(layout: Layout) -> list[tuple[SystemRuns, CellRuns]]:
    return [
        (runs, runs.cells[cell.id])
        for cell in layout.evidence.cells
        for runs in layout.evidence.systems
        if not runs.supervised and cell.id in runs.cells
    ]


def _rows(
    layout: Layout,
    systems: dict[SystemRuns, CellRuns],
    cells: Sequence[CellOutline],
    places: Sequence[str | None],
    test: str,
) -> Iterator[tuple[Label, list[Entry]]]:
    """For each system, and then for the paper: the floor, the ceiling among `cells`, and BLEU in `places`."""
    for runs, cell in systems.items():
        entries = [layout.bleu(runs.cells.get(place), test) if place else NOT_APPLICABLE for place in places]
        floor = figure(cell.floor, "muted")
        yield layout.system(runs), [floor, _ceiling(layout, runs, cells, cell), *entries]
    supervised = next((cell.id for cell in cells if cell.condition == "supervised"), None)
    quoted = [layout.quoted.get(place or "") for place in (supervised, *places)]
    if any(quoted[1:]):
        yield QUOTED, [NOT_APPLICABLE, *(figure(cell.bleu if cell else None, "quoted") for cell in quoted)]


def _ceiling(layout: Layout, runs: SystemRuns, cells: Sequence[CellOutline], under: CellRuns) -> Entry:
    found = layout.evidence.ceiling(cells, under.test, under.signature, runs.system.pretraining)
    if found is None:
        return NOT_RUN if any(cell.condition == "supervised" for cell in cells) else NOT_APPLICABLE
    peer, cell = found
    entry = layout.bleu(cell, under.test)
    by_hand = [f"{name}={peer.system.params[name]}" for name in peer.system.overridden]
    return replace(entry, details=[f"{peer.title} on {cell.job.cell.corpus}", *by_hand, *entry.details])


def _with_loss(entry: Entry, ceiling: Entry) -> Entry:
    if entry.value is None or ceiling.value is None:
        return entry
    return replace(entry, loss=gain(entry.value, ceiling.value))


def _column(cell: CellOutline) -> str:
    return f"Different domain: {cell.target_corpus}" if cell.target_corpus else cell.condition.capitalize()


def by_test(layout: Layout) -> Iterator[Grid]:
    """One table for each signature: tests with different numbers of references do not compare."""
    jobs = [layout.evidence.jobs.get(cell.id) for cell in layout.evidence.cells]
    several = [job for job in jobs if job and len(job.tests) > 1]
    for signature in dict.fromkeys(floor.bleu_signature for job in several for floor in job.floors.values()):
        tests_of = {
            job.cell.id: [t for t in job.floors if signature_of(job, t) == signature] for job in several
        }
        tests = list(dict.fromkeys(test for own in tests_of.values() for test in own))
        rows: list[GridRow] = []
        for (name, own), runs in product(tests_of.items(), layout.evidence.systems):
            if own and (cell := runs.cells.get(name)):
                entries = [_on_test(layout, cell, test) if test in own else NOT_APPLICABLE for test in tests]
                rows.append(([layout.cell(name), layout.system(runs)], entries))
        caption = (
            f"BLEU of each training on every test. Shaded tests were held out of its corpus. {signature}"
        )
        yield Grid("Training text by test", caption, ["Cell", "System"], tests, rows)


def _on_test(layout: Layout, cell: CellRuns, test: str) -> Entry:
    entry, home = layout.bleu(cell, test), test == cell.job.cell.corpus
    if entry.value is None:
        return entry
    note = f"{_chrf(cell, test, None)}, floor {cell.job.floors[test].bleu:.1f}" + ", in domain" * home
    return replace(entry, margin=None, details=[note, *entry.details], heat=0.2 if home else None)


def by_stage(layout: Layout, runs: SystemRuns) -> Grid:
    """The figures of Figure 2."""
    rows: list[GridRow] = []
    for name, cell in runs.cells.items():
        entries = []
        for stage in runs.stages:
            entry = layout.bleu(cell, stage=stage)
            scored = [] if entry.value is None else [_chrf(cell, cell.test, stage)]
            entries.append(replace(entry, details=scored + entry.details))
        rows.append(([layout.cell(name)], [figure(cell.floor, "muted"), *entries]))
    caption = "BLEU and chrF on the headline test after each stage."
    grid = Grid("By stage", caption, ["Cell"], ["Floor", *runs.stages], rows)
    grid = with_signatures(layout.evidence.comparable, grid, [cell.signature for cell in runs.cells.values()])
    return grid if runs.stages else replace(grid, rows=[])


def _chrf(cell: CellRuns, test: str, stage: str | None) -> str:
    return f"chrF {fmean(found.scored.scores.chrf for found in cell.at(test, stage) if found):.1f}"
