"""Tables that describe suites, systems and data, for `bench list` and `bench data`."""

import textwrap

from umtbench.common.tables import Table
from umtbench.common.terminal import terminal_width
from umtbench.external_metrics.loader import MetricFolder, bundled_metrics, load_metric
from umtbench.prepare.corpora import Corpora
from umtbench.prepare.preparer import Preparer
from umtbench.results.folder import ResultsFolder
from umtbench.scoring.metrics.registry import METRICS
from umtbench.settings import Selection
from umtbench.suite.bundled_corpora import BundledCorpora
from umtbench.suite.bundled_tests import bundled_tests
from umtbench.suite.loader import bundled_suites, load_suite, tiers_of
from umtbench.system.loader import bundled_systems, load_system

_LANGUAGES_WIDTH = 90


def bundled_tables(tier: str | None) -> list[Table]:
    names = [name for name, path in bundled_suites().items() if tier in (None, *tiers_of(path))]
    suites = [load_suite(name, tier).suite for name in names or bundled_suites()]
    manifests = [load_system(str(folder)).manifest for folder in bundled_systems().values()]
    return [
        Table(
            ["suite", "cells", "description"],
            [[s.name, str(len(s.cells)), s.description] for s in suites],
            ["cells"],
        ),
        Table(
            ["system", "supervision", "presets", "description"],
            [[m.name, m.supervision, ", ".join(m.presets) or "-", m.description] for m in manifests],
        ),
        _metric_table(),
        _bundled_corpus_table(),
        Table(
            ["test set", "languages"],
            [[name, str(len(test.table()))] for name, test in bundled_tests().items()],
            ["languages"],
            footer="A suite names a corpus or a test set with `use:`.",
        ),
        *(cell_table(name, tier) for name in names),
    ]


def _metric_table() -> Table:
    rows = [[metric.name, f"sacreBLEU's {metric.title}."] for metric in METRICS]
    folders = map(load_metric, map(str, bundled_metrics().values()))
    rows += [
        [folder.name, folder.manifest.description] for folder in folders if isinstance(folder, MetricFolder)
    ]
    return Table(["metric", "description"], rows)


def _bundled_corpus_table() -> Table:
    corpora, rows = BundledCorpora(), []
    for name in corpora.names():
        codes = " ".join(corpora.languages(name))
        # On a terminal the table wraps its own text.
        lines = (
            [codes] if terminal_width() else textwrap.wrap(codes, _LANGUAGES_WIDTH, break_on_hyphens=False)
        )
        rows += [["" if number else name, line] for number, line in enumerate(lines)]
    return Table(["corpus", "languages"], rows)


def cell_table(name_or_file: str, tier: str | None) -> Table:
    loaded = load_suite(name_or_file, tier)
    suite = loaded.suite
    rows = [
        [cell.id, ", ".join(suite.test_names(cell)), "yes" if cell.dictionary else "no"]
        for cell in suite.cells
    ]
    sweeps = "Sweeps: " + ", ".join(sweep.name for sweep in suite.sweep) if suite.sweep else ""
    return Table(
        ["cell", "tests", "dictionary"], rows, (), f"Cells of {suite.name}, tier {loaded.tier}", sweeps
    )


def corpus_table(selection: Selection) -> Table:
    """What the selected cells read, and whether it is on this machine. Nothing is fetched."""
    loaded = load_suite(selection.suite, selection.tier)
    corpora = Corpora(loaded.suite)
    rows = []
    for view in dict.fromkeys(
        view for cell in loaded.select(selection.cells) for view in corpora.views(cell)
    ):
        corpus = loaded.suite.corpora[view.corpus]
        place = corpus.describe(view.languages)
        if corpus.is_remote(view.languages):
            place += ", in the cache" if corpora.is_fetched(view) else ", not fetched"
        rows.append([view.corpus, " ".join(view.languages), corpus.domain or "-", place])
    footer = "Add fetch=true to fetch them, prepare the cells and see their sizes."
    return Table(["corpus", "languages", "domain", "text"], rows, footer=footer)


def prepared_tables(selection: Selection) -> list[Table]:
    """Fetch and prepare the selected cells, as a run would, and give their sizes."""
    loaded = load_suite(selection.suite, selection.tier)
    cells = loaded.select(selection.cells)
    folder = ResultsFolder.create(selection.out)
    with folder.in_use(), Preparer(loaded.suite, folder.store, folder.cells) as preparer:
        prepared = {cell.id: preparer.prepare_and_warn(cell) for cell in cells}

    counts = ["kept", "empty", "duplicates"]
    corpus_rows = [
        [
            c.name,
            " ".join(c.languages),
            f"{c.kept:,}",
            f"{c.empty:,}",
            f"{c.duplicates:,}",
            "" if c.pinned else "unpinned",
        ]
        for c in dict.fromkeys(corpus for data in prepared.values() for corpus in data.corpora)
    ]
    sizes = ["src lines", "src tokens", "trg lines", "trg tokens", "in tests", "test", "dev", "words"]
    cell_rows = []
    for cell_id, data in prepared.items():
        src, trg = data.training["src"], data.training["trg"]
        held_out = [
            tests[0].source.lines if tests else 0 for tests in (data.tests["test"], data.tests["dev"])
        ]
        words = data.dictionaries["test"].words.lines if "test" in data.dictionaries else 0
        figures = [src.lines, src.tokens, trg.lines, trg.tokens, data.overlap, *held_out, words]
        cell_rows.append([cell_id, *(f"{figure:,}" for figure in figures), f"{src.id} {trg.id}"])
    footer = (
        "in tests: lines left out of training for being in a test or dev set. words: the test dictionary's. "
        f"The files are {folder.store.root}/NAME.txt."
    )
    return [
        Table(["corpus", "languages", *counts, "note"], corpus_rows, counts),
        Table(["cell", *sizes, "src and trg files"], cell_rows, sizes, footer=footer),
    ]
