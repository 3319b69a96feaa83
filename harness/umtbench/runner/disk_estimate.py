"""Estimates, without the network, what a run would download and how much disk space it would take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from umtbench.prepare.corpora import Corpora, CorpusView
from umtbench.sources.interface import tokens_for
from umtbench.sources.sizes import Download, estimate_bytes
from umtbench.suite.model import Cell, Suite
from umtbench.suite.texts import DictionaryFiles

# While a corpus is prepared, it is in the database, in a sort's temporary files and in a draft file.
_WORKING_COPIES = 3


@dataclass(frozen=True)
class DiskEstimate:
    """Sizes are in bytes."""

    downloads: list[Download]
    cache: int
    text: int
    working: int
    unknown: list[str]
    """The corpora whose size is not in these figures."""


def estimate_disk(suite: Suite, cells: Sequence[Cell]) -> DiskEstimate:
    corpora = Corpora(suite)
    views = list(dict.fromkeys(view for cell in cells for view in corpora.views(cell)))
    sizes = {view: suite.corpora[view.corpus].estimate_sizes(view.languages) for view in views}
    needed = []
    for view in views:
        needed += suite.corpora[view.corpus].missing_downloads(view.corpus, view.languages)
    for cell in cells:
        for name in sorted({*suite.test_names(cell), *suite.dev_names(cell)} & suite.tests.keys()):
            needed += [Download.of_files(name, [r], r.size) for r in suite.tests[name].missing(cell.pair)]
        if isinstance(cell.dictionary, DictionaryFiles):
            remotes = (file.remote for file in cell.dictionary.all())
            needed += [Download.of_files("dictionary", [r], r.size) for r in remotes if r and not r.is_here]
    distinct: dict[object, Download] = {}
    for download in needed:
        distinct.setdefault(download.urls or download.name, download)
    trained = [cell for cell in cells if cell.corpus]
    training = dict(side for cell in trained for side in _training_bytes(suite, corpora, cell, sizes))
    return DiskEstimate(
        list(distinct.values()),
        cache=sum(item.size or 0 for item in distinct.values()) + sum(item.extracted_size for item in needed),
        text=sum(training.values()),
        working=_WORKING_COPIES * sum(sum(by_language.values()) for by_language in sizes.values()),
        unknown=sorted({view.corpus for view in views if len(sizes[view]) < len(view.languages)}),
    )


_Sizes = dict[CorpusView, dict[str, int]]


def _training_bytes(
    suite: Suite, corpora: Corpora, cell: Cell, sizes: _Sizes
) -> Iterator[tuple[object, int]]:
    """Yield each side's size, under a key that is the same for cells with the same text."""
    for language, name in zip(cell.pair, (cell.corpus, cell.target_corpus or cell.corpus), strict=True):
        view, budget = corpora.view(name, cell, language), tokens_for(cell.max_tokens, language)
        is_halved = name == cell.corpus and cell.part == "half" and corpora.is_parallel(view)
        size = sizes[view].get(language, 0) // (2 if is_halved else 1)
        order = (cell.condition == "supervised", cell.condition == "disjoint" and language == cell.pair[1])
        if budget:
            size = min(size, estimate_bytes(budget, language))
        yield (view, language, budget, is_halved, order), size
