"""A suite's corpora, each read and partitioned once however many cells use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from umtbench import digest, sources
from umtbench.errors import InputError
from umtbench.prepare.model import CorpusSummary
from umtbench.prepare.partition import Partition, Row, clean, partition
from umtbench.suite.model import Cell, Suite
from umtbench.text import read_lines

_STRAY_RETURNS = 2  # A carriage return is ordinary text, but one sentence does not hold more than these.


@dataclass(frozen=True)
class View:
    """A corpus in one language, or in two that are aligned. They are sorted, so xx-yy and yy-xx agree."""

    corpus: str
    languages: tuple[str, ...]

    def side(self, rows: Sequence[Row], language: str) -> list[str]:
        column = self.languages.index(language)
        return [row[column] for row in rows]


def read_aligned(paths: Sequence[Path]) -> list[list[str]]:
    """Read files that must have a line for each of the first one's."""
    sides = [read_lines(path) for path in paths]
    for path, lines in zip(paths, sides, strict=True):
        if len(lines) == 1 and lines[0].count("\r") > _STRAY_RETURNS:
            raise InputError(f"{path} reads as one line, as its lines end in \\r alone; end them with \\n")
        if len(lines) != len(sides[0]):
            raise InputError(
                f"{paths[0]} has {len(sides[0])} lines but {path} has {len(lines)}; "
                "aligned files need the same number"
            )
    if not any(line.strip() for line in sides[0]):
        raise InputError(f"{paths[0]} holds no text")
    return sides


class Corpora:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._extract = cache(self._extract_now)
        self.fingerprint = cache(self._fingerprint)
        self.read = cache(self._read)

    def view(self, name: str, cell: Cell, language: str) -> View:
        """How a cell reads a corpus: as pairs wherever it can, so that held-out documents stay out."""
        aligned = self._suite.corpora[name].aligns(cell.pair)
        return View(name, tuple(sorted(cell.pair)) if aligned else (language,))

    def views(self, cell: Cell) -> list[View]:
        """Everything that a cell reads, for training or for its held-out sets."""
        source, target = cell.pair
        held_out = [*self._suite.test_names(cell), *self._suite.dev_names(cell)]
        others = [cell.target_corpus or cell.corpus, *cell.extra_target, *held_out]
        views = [self.view(name, cell, target) for name in others if name in self._suite.corpora]
        return list(dict.fromkeys([self.view(cell.corpus, cell, source), *views]))

    def is_parallel(self, view: View) -> bool:
        return self._suite.corpora[view.corpus].parallel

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
        extraction = self._extract(view)
        content = (
            [extraction.sha256, extraction.pinned]
            if extraction
            else [digest.of_file(corpus.files[language]) for language in view.languages]
        )
        return digest.of_values(
            view, content, corpus.model_dump(exclude={"files", "debian"}), self._needed(view)
        )

    def _read(self, view: View) -> tuple[Partition, CorpusSummary]:
        corpus = self._suite.corpora[view.corpus]
        documents: list[list[Row]]
        if extraction := self._extract(view):
            documents = [document.rows for document in extraction.documents]
        else:
            sides = read_aligned([corpus.files[language] for language in view.languages])
            documents = [[row] for row in zip(*sides, strict=True)]
        cleaned = clean(documents, deduplicate=corpus.parallel and corpus.deduplicate)
        sizes = (corpus.held_out.test, corpus.held_out.dev)
        parts = partition(cleaned.documents, sizes, self._needed(view))
        pieces = (parts.test, parts.dev, parts.half_a, parts.half_b)
        summary = CorpusSummary(
            name=view.corpus,
            languages=view.languages,
            domain=corpus.domain,
            credit=corpus.credit,
            digest=digest.of_values(
                [digest.of_lines(line for row in rows for line in row) for rows in pieces]
            ),
            pinned=extraction is None or extraction.pinned,
            kept=sum(map(len, cleaned.documents)),
            empty=cleaned.empty,
            duplicates=cleaned.duplicates,
        )
        return parts, summary
