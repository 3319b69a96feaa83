"""A suite's corpora, each read and partitioned once however many cells use it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from umtbench import sources
from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.prepare.engine import Engine
from umtbench.prepare.model import CorpusSummary
from umtbench.prepare.partition import Partition, drop_duplicates, partition
from umtbench.prepare.rows import Row, load
from umtbench.sources.sides import aligned
from umtbench.suite.model import Cell, Suite


@dataclass(frozen=True)
class View:
    """A corpus in one language, or in two that are aligned. They are sorted, so xx-yy and yy-xx agree."""

    corpus: str
    languages: tuple[str, ...]


class Corpora:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._extract = cache(self._extract_now)
        self.fingerprint = cache(self._fingerprint)
        self.read = cache(self._read)

    def view(self, name: str, cell: Cell, language: str) -> View:
        """How a cell reads a corpus: as pairs wherever it can, so that held-out documents stay out."""
        both = self._suite.corpora[name].aligns(cell.pair)
        return View(name, tuple(sorted(cell.pair)) if both else (language,))

    def views(self, cell: Cell) -> list[View]:
        """Everything that a cell reads, for training, for its held-out sets or for its dictionary."""
        source, target = cell.pair
        held_out = [*self._suite.test_names(cell), *self._suite.dev_names(cell)]
        others = [cell.target_corpus or cell.corpus, *cell.extra_target, *held_out, cell.dictionary_corpus]
        views = [self.view(name, cell, target) for name in others if name in self._suite.corpora]
        return list(dict.fromkeys([self.view(cell.corpus, cell, source), *views]))

    def is_parallel(self, view: View) -> bool:
        return self._suite.corpora[view.corpus].parallel

    def is_here(self, view: View) -> bool:
        """Whether it can be read without a download."""
        corpus = self._suite.corpora[view.corpus]
        if corpus.debian:
            return sources.is_cached(corpus.debian, view.languages)
        return not any(side.missing() for side in corpus.sides(view.languages))

    def _needed(self, view: View) -> tuple[bool, bool]:
        """Whether any cell uses the held-out test and dev sets. All of them then lose the same part."""
        cells = [cell for cell in self._suite.cells if tuple(sorted(cell.pair)) == view.languages]
        return (
            any(view.corpus in self._suite.test_names(cell) for cell in cells),
            any(view.corpus in self._suite.dev_names(cell) for cell in cells),
        )

    def _extract_now(self, view: View) -> sources.Extraction | None:
        debian = self._suite.corpora[view.corpus].debian
        return sources.load(debian, view.languages) if debian else None

    def _fingerprint(self, view: View) -> str:
        """Changes whenever `read` would give something else, and is much quicker."""
        corpus = self._suite.corpora[view.corpus]
        content = (
            sources.fingerprint(corpus.debian, view.languages)
            if corpus.debian
            else [side.fingerprint() for side in corpus.sides(view.languages)]
        )
        return digest.of_values(
            view, content, corpus.model_dump(exclude={"files", "debian", "about"}), self._needed(view)
        )

    def _rows(self, view: View) -> Iterator[tuple[int, Row]]:
        if extraction := self._extract(view):
            return ((n, row) for n, document in enumerate(extraction.documents) for row in document.rows)
        return enumerate(aligned(self._suite.corpora[view.corpus].sides(view.languages)))

    def _read(self, view: View, engine: Engine) -> tuple[Partition, CorpusSummary]:
        corpus, extraction = self._suite.corpora[view.corpus], self._extract(view)
        loaded = load(engine, view.languages, islice(self._rows(view), corpus.skip_lines, None))
        if len(view.languages) == 2 and loaded.rows.repeats(
            view.languages[0], loaded.rows, view.languages[1]
        ):
            raise InputError(
                f"corpus '{view.corpus}' has the same text in {' and '.join(view.languages)}; "
                "check that each language has its own file, member or column"
            )
        duplicates = drop_duplicates(loaded.rows) if corpus.parallel and corpus.deduplicate else 0
        sizes = (corpus.held_out.test, corpus.held_out.dev)
        parts = partition(loaded.rows, sizes, self._needed(view), grouped=extraction is not None)
        summary = CorpusSummary(
            name=view.corpus,
            languages=view.languages,
            domain=corpus.domain,
            credit=corpus.credit,
            digest=digest.of_values(loaded.digest, duplicates, parts.test, parts.dev, parts.half_a.count()),
            pinned=extraction is None or extraction.pinned,
            kept=loaded.rows.count(),
            empty=loaded.empty,
            duplicates=duplicates,
        )
        return parts, summary
