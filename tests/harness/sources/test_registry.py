"""A new kind of corpus source takes one class and one line in the registry."""

import pytest
from pydantic import PositiveInt

from umtbench.sources.interface import CorpusSource, CorpusText
from umtbench.sources.registry import SOURCES
from umtbench.sources.sizes import Download
from umtbench.sources.textfile import LocalFile
from umtbench.suite.loader import load_suite


class ChaptersSource(CorpusSource):
    """`chapters: N` gives N documents of two lines."""

    chapters: PositiveInt
    notes: LocalFile | None = None

    @property
    def languages(self):
        return ("fr", "en")

    def read(self, languages):
        chapters = range(self.chapters)
        rows = [
            (n, tuple(f"{code} chapter{n} {part}" for code in languages)) for n in chapters for part in "ab"
        ]
        return CorpusText(rows, [f"chapter{n}" for n in chapters])

    def fingerprint(self, languages):
        return self.chapters

    def describe(self, languages):
        return f"{self.chapters} chapters"

    def is_remote(self, languages):
        return True

    def missing_downloads(self, name, languages):
        return [Download(name, "the library", 7_000_000)]


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(SOURCES, "chapters", f"{__name__}:ChaptersSource")


def test_a_cell_is_prepared_from_a_new_kind_of_source(project):
    for chapters in (20, 30):
        book = {"parallel": True, "chapters": chapters, "held_out": {"test": 8, "dev": 0}}
        project.suite({"corpus": "book", "test": None}, corpora={"book": book})
        folder = project.root / project.bench("data", "export", "suite=suite.yaml", "to=splits").out.strip()
        texts = [
            (folder / name).read_text().splitlines() for name in ("train.fr", "train.en", "test.book.fr")
        ]
        assert list(map(len, texts)) == [chapters - 4, chapters - 4, 8]
        assert sum(len({line.split()[1] for line in text}) for text in texts) == chapters

    assert "30 chapters, not fetched" in project.bench("data", "suite=suite.yaml").out
    assert "the library" in project.run("dry_run=true").out


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ({"chapters": -1}, "corpora.book.chapters: input should be greater than 0"),
        ({"chapter": 1}, "corpora.book: unknown key 'chapter'; did you mean 'chapters'?"),
        ({"chapters": 1, "files": {"en": "train.en"}}, "exactly one of the keys files, debian, chapters"),
        ({"chapters": 1, "max_tokens": 9}, "corpora.book: `max_tokens` is for files that are not parallel"),
        ({"files": {"en": "absent.en"}}, "corpora.book.files[0].en[0].file: there is no file"),
        ({"files": [{}]}, "corpora.book: give the text as `files: {LANGUAGE: FILE}`"),
        ("train.en", "corpora.book: expected a mapping"),
    ],
)
def test_a_wrong_corpus_is_refused_with_its_key(project, corpus, message):
    project.suite(corpora={"book": corpus})
    assert message in project.refused()


def test_a_new_sources_file_is_found_from_the_suite_and_kept_from_systems(project, monkeypatch):
    notes = project.write("notes.txt", ["a reference"])
    project.suite(corpora={"book": {"chapters": 1, "notes": "notes.txt"}})
    monkeypatch.chdir(project.root / "toy")
    assert notes in load_suite("../suite.yaml").files()


def test_files_can_replace_the_source_of_a_bundled_corpus(project):
    project.suite(corpus={"use": "debian/manuals", "debian": None})
    corpus = load_suite("suite.yaml").suite.corpora["parl"]
    assert (corpus.domain, {path.name for path in corpus.local_files()}) == (
        "manuals",
        {"train.fr", "train.en"},
    )
