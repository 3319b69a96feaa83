"""What becomes of the lines of a user's test and corpus: blank, shifted, or in another Unicode form."""

import random
import unicodedata

import pytest

from umtbench.common.errors import InputError
from umtbench.prepare.preparer import Preparer
from umtbench.results.folder import ResultsFolder
from umtbench.suite.loader import load_suite


def prepare(project):
    suite, folder = load_suite("suite.yaml").suite, ResultsFolder.create(project.root / "runs")
    with Preparer(suite, folder.store, folder.cells) as preparer:
        return preparer.prepare(suite.cells[0]), folder.store


def write_varied(project, name, count, shifted=slice(0)):
    rng = random.Random(name)
    sentences = [[rng.randrange(10**4) for _ in range(rng.randint(3, 30))] for _ in range(count)]
    french, english = (
        [" ".join(f"{code}{word}" for word in line) for line in sentences] for code in ("fr", "en")
    )
    english[shifted] = english[shifted][1:] + english[shifted][:1]
    project.write(f"{name}.fr", french)
    project.write(f"{name}.en", english)


def test_lines_without_a_reference_are_dropped_with_their_documents(project):
    project.write("test.fr", ["un mot", "deux mots", "", "trois mots", "quatre mots", ""])
    project.write("test.en", ["one word", " ", "lost", "", "four words", ""])
    project.write("other.en", ["", "", "", "three words", ""])
    project.write("ids", list("abcde"))
    files = {"fr": "test.fr", "en": ["test.en", "other.en"]}
    project.suite(tests={"news": {"files": files, "documents": "ids"}})
    data, store = prepare(project)
    [test] = data.tests["test"]
    assert store.read(test.source) == ["un mot", "", "trois mots", "quatre mots"]
    assert test.read_documents(store) == list("acde")
    assert (
        "leaves out 1 of its 5 lines for having no reference or no source (first: line 2)" in data.warnings[0]
    )
    assert "1 blank source line with a reference (first: line 3)" in data.warnings[1]


def test_a_record_that_lacks_either_language_is_dropped(project):
    project.write("test.jsonl", ['{"fr": "un", "en": "one"}', '{"en": "two"}', '{"fr": "trois"}'])
    project.suite(tests={"news": {"files": {"fr": "test.jsonl", "en": "test.jsonl"}}})
    data, store = prepare(project)
    assert store.read(data.tests["test"][0].source) == ["un"]
    assert "leaves out 2 of its 3 lines" in data.warnings[0]


def test_a_test_may_not_read_one_text_for_both_languages(project):
    project.write("test.jsonl", ['{"text": "One text."}'])
    project.suite(tests={"news": {"files": {"fr": "test.jsonl", "en": "test.jsonl"}}})
    with pytest.raises(InputError, match="reads the same text for fr and en"):
        prepare(project)


def test_a_shifted_test_is_refused_unless_it_is_kept(project):
    write_varied(project, "test", 200, slice(120, None))
    with pytest.raises(InputError, match=r"test 'news' is shifted.*'fr' is 1 line earlier in 'en'"):
        prepare(project)
    project.suite(tests={"news": {"files": project.files("test"), "shifted": "keep"}})
    assert "test 'news' is shifted" in prepare(project)[0].warnings[0]


def test_a_corpus_is_refused_if_more_than_a_passage_is_shifted(project):
    write_varied(project, "train", 2000, slice(500, 540))
    assert any("corpus 'parl' is shifted" in warning for warning in prepare(project)[0].warnings)
    write_varied(project, "train", 2000, slice(500, None))
    with pytest.raises(InputError, match="corpus 'parl' is shifted"):
        prepare(project)


def test_the_unicode_form_and_direction_marks_change_no_prepared_text(project):
    texts = {
        name: (project.root / name).read_text().replace("a", "ẹ́")
        for name in ("train.fr", "train.en", "test.fr", "test.en")
    } | {"words.tsv": "frbẹ́\tenbẹ́\n"}

    def prepared(change, **keys):
        for name, text in texts.items():
            project.write(name, change(unicodedata.normalize("NFC", text)))
        project.suite({"dictionary": "words.tsv"}, **keys)
        return prepare(project)[0]

    def other_form(text):
        return unicodedata.normalize("NFD", text).replace("fr", "\u202bfr").replace("\n", "\u200f\n")

    clean, marked = prepared(str), prepared(other_form)
    assert (marked.texts(), marked.corpora) == (clean.texts(), clean.corpora)
    assert not any("normalisation" in warning for warning in clean.warnings)
    assert "normalisation changed 12 of the 12 lines of test 'news'" in marked.warnings[0]
    assert prepared(other_form, normalize=False).texts().isdisjoint(clean.texts())


def test_an_unknown_language_gets_the_tokeniser_of_its_references(project):
    project.write("test.en", [f"红船在黎明启航{n}" for n in range(12)])
    files = {name: {"files": {"fr": f"{name}.fr", "trg": f"{name}.en"}} for name in ("train", "test")}
    project.suite({"pair": "fr-trg"}, corpus=files["train"], tests={"news": files["test"]})
    project.run("system=copy")
    [row] = project.rows()
    assert "|tok:zh|" in row["bleu_signature"] and not row["earlier_data"]


def test_the_size_of_text_without_spaces_is_in_words(project):
    project.write("train.en", [f"我们喜欢音乐{n}。" for n in range(200)])
    data, _ = prepare(project)
    assert data.count_words("src") == 7 * data.training["src"].lines
    assert data.count_words("trg") == 4 * data.training["trg"].lines
