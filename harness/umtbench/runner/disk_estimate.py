"""What a run would download and how much disk it would take, worked out without the network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from umtbench.prepare.corpora import Corpora, CorpusView
from umtbench.sources.interface import tokens_for
from umtbench.sources.remote import mirror_folder
from umtbench.sources.sizes import Download, estimate_bytes
from umtbench.suite.model import Cell, Suite
from umtbench.suite.texts import DictionaryFiles

# While a corpus is prepared, it lies in the engine, in a sort and in a draft.
_WORKING_COPIES = 3


@dataclass(frozen=True)
class Needs:
    """Sizes are in bytes."""

    downloads: list[Download]
    cache: int
    text: int
    working: int
    unknown: list[str]
    """The corpora whose size is not in these figures."""

    @property
    def copies(self) -> str:
        """Where files that are fetched by hand go."""
        return str(mirror_folder() or "a folder, and name it in BENCH_MIRROR")


def needs_of(suite: Suite, cells: Sequence[Cell]) -> Needs:
    corpora = Corpora(suite)
    views = list(dict.fromkeys(view for cell in cells for view in corpora.views(cell)))
    sizes = {view: suite.corpora[view.corpus].estimate_sizes(view.languages) for view in views}
    found = []
    for view in views:
        found += suite.corpora[view.corpus].missing_downloads(view.corpus, view.languages)
    for cell in cells:
        for name in sorted({*suite.test_names(cell), *suite.dev_names(cell)} & suite.tests.keys()):
            found += [Download.of_files(name, [r], r.size) for r in suite.tests[name].missing(cell.pair)]
        if isinstance(cell.dictionary, DictionaryFiles):
            remotes = (file.remote for file in cell.dictionary.all())
            found += [Download.of_files("dictionary", [r], r.size) for r in remotes if r and not r.is_here]
    downloads = list(reversed({each.urls or each.name: each for each in reversed(found)}.values()))
    return Needs(
        downloads,
        cache=sum(each.size or 0 for each in downloads) + sum(each.extracted_size for each in found),
        text=sum(
            dict(side for cell in cells for side in _training_bytes(suite, corpora, cell, sizes)).values()
        ),
        working=_WORKING_COPIES * sum(sum(by_language.values()) for by_language in sizes.values()),
        unknown=sorted({view.corpus for view in views if len(sizes[view]) < len(view.languages)}),
    )


_Sizes = dict[CorpusView, dict[str, int]]


def _training_bytes(
    suite: Suite, corpora: Corpora, cell: Cell, sizes: _Sizes
) -> Iterator[tuple[object, int]]:
    """Each side's size, under a key that cells with the same text share."""
    for language, name in zip(cell.pair, (cell.corpus, cell.target_corpus or cell.corpus), strict=True):
        view, budget = corpora.view(name, cell, language), tokens_for(cell.max_tokens, language)
        halved = name == cell.corpus and cell.part == "half" and corpora.is_parallel(view)
        size = sizes[view].get(language, 0) // (2 if halved else 1)
        order = (cell.condition == "supervised", cell.condition == "disjoint" and language == cell.pair[1])
        yield (
            (view, language, budget, halved, order),
            min(size, estimate_bytes(budget, language)) if budget else size,
        )
