"""A suite's corpora, each read and partitioned once however many cells use it."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, islice

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.language.normalization import normalized
from umtbench.prepare.alignment_check import MAX_SHIFTED_SHARE, AlignmentCheck
from umtbench.prepare.database import Database
from umtbench.prepare.model import CorpusSummary
from umtbench.prepare.partition import Partition, drop_duplicates, partition
from umtbench.prepare.rows import load_rows
from umtbench.sources.interface import CorpusSource
from umtbench.suite.model import Cell, Suite


@dataclass(frozen=True)
class CorpusView:
    """A corpus in one language or several aligned ones. They are sorted, so fr-en and en-fr agree."""

    corpus: str
    languages: tuple[str, ...]


class Corpora:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self.fingerprint = cache(self._fingerprint)
        self.read = cache(self._read)

    def view(self, name: str, cell: Cell, language: str) -> CorpusView:
        """The view that a cell reads. It has pairs if it can, so that held-out documents are left out."""
        corpus = self._suite.corpora[name]
        languages = set(cell.pair) if corpus.aligns(cell.pair) else {language}
        if languages <= set(corpus.multiway):
            languages = set(corpus.multiway)
        return CorpusView(name, tuple(sorted(languages)))

    def views(self, cell: Cell) -> list[CorpusView]:
        """Every view that a cell reads, for training, for its held-out sets or for its dictionary."""
        if not cell.corpus:
            return []
        source, target = cell.pair
        held_out = [*self._suite.test_names(cell), *self._suite.dev_names(cell)]
        others = [cell.target_corpus or cell.corpus, *cell.extra_target, *held_out, cell.dictionary_corpus]
        views = [self.view(name, cell, target) for name in others if name in self._suite.corpora]
        return list(dict.fromkeys([self.view(cell.corpus, cell, source), *views]))

    def is_parallel(self, view: CorpusView) -> bool:
        return self._suite.corpora[view.corpus].parallel

    def is_fetched(self, view: CorpusView) -> bool:
        """True if the text can be read without a download."""
        return not self._suite.corpora[view.corpus].missing_downloads(view.corpus, view.languages)

    def _needs_test_and_dev(self, view: CorpusView) -> tuple[bool, bool]:
        """Whether any cell uses the held-out test, and the dev set. If one does, no cell trains on it."""
        cells = [cell for cell in self._suite.cells if self.view(view.corpus, cell, cell.pair[0]) == view]
        return (
            any(view.corpus in self._suite.test_names(cell) for cell in cells),
            any(view.corpus in self._suite.dev_names(cell) for cell in cells),
        )

    def _fingerprint(self, view: CorpusView) -> str:
        """A hash that changes whenever `read` would give something else, and is much quicker than `read`."""
        corpus = self._suite.corpora[view.corpus]
        keys = corpus.model_dump(include=CorpusSource.model_fields.keys() - {"about"})
        content = (type(corpus).__name__, corpus.fingerprint(view.languages))
        return digest.of_values(view, content, keys, self._needs_test_and_dev(view))

    def _read(self, view: CorpusView, database: Database) -> tuple[Partition, CorpusSummary]:
        corpus = self._suite.corpora[view.corpus]
        text = corpus.read(view.languages)
        check = AlignmentCheck(f"corpus '{view.corpus}'", [f"'{code}'" for code in view.languages])
        read = text.rows
        if self._suite.normalize:
            read = ((document, tuple(map(normalized, row))) for document, row in read)
        if corpus.parallel:
            read = check.passing(read)
        rows, empty, sha256 = load_rows(database, view.languages, islice(read, corpus.skip_lines, None))
        warnings = check.warnings(max_share=1 if corpus.shifted == "keep" else MAX_SHIFTED_SHARE)
        for first, second in combinations(view.languages, 2):
            if rows.is_contained_in(first, rows, second):
                raise InputError(
                    f"corpus '{view.corpus}' has the same text in {first} and {second}; "
                    "check that each language has its own file, member or column"
                )
        duplicates = drop_duplicates(rows) if corpus.parallel and corpus.deduplicate else 0
        needed = self._needs_test_and_dev(view)
        parts = partition(rows, corpus.held_out, needed, has_documents=text.document_names is not None)
        test, dev = ([row for _, row in held_out] for held_out in (parts.test, parts.dev))
        summary = CorpusSummary(
            name=view.corpus,
            languages=view.languages,
            domain=corpus.domain,
            credit=corpus.credit,
            digest=digest.of_values(sha256, duplicates, test, dev, parts.half_a.count()),
            pinned=text.is_pinned,
            kept=rows.count(),
            empty=empty,
            duplicates=duplicates,
            warnings=tuple(warnings),
        )
        return parts, summary
