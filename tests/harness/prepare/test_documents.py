"""Tests keep their documents, from the corpus to the intervals."""

import json
from collections import Counter

import pytest

from umtbench.common.store import TextStore
from umtbench.prepare.preparer import Preparer
from umtbench.scoring import paired_bootstrap
from umtbench.suite.loader import load_suite


def with_documents(project, ids, name="test.ids", **keys):
    project.write(name, ids)
    project.suite(tests={"news": {"files": project.files("test"), "documents": keys or name}})


def prepare(project):
    suite, store = load_suite("suite.yaml").suite, TextStore(project.root / "text")
    with Preparer(suite, store, project.root / "cells") as preparer:
        return store, list(map(preparer.prepare, suite.cells))


def test_repeating_each_line_within_its_document_does_not_narrow_an_interval(project, report):
    def margin():
        project.run("system.fault=deciphers-4")
        return float(report.csv("scores")[0]["BLEU margin"])

    # Each document has lines of one length, of which the toy system translates a fixed number of words.
    lines = [" ".join(["{0}ba"] * (6 + n)) for n in range(12)]
    for language in ("fr", "en"):
        project.write(f"test.{language}", [line.format(language) for line in lines for _ in range(8)])
    by_line = margin()
    with_documents(project, [f"d{n}" for n in range(12) for _ in range(8)])
    # Eight times fewer units, and Student's t with 11 degrees of freedom.
    assert margin() / by_line == pytest.approx(8**0.5 * 2.2 / 1.99, rel=0.15)

    assert "resample its 12 documents" in report.text("cell-fr-en-disjoint-parl")

    assert project.bench("data", "export", "suite=suite.yaml", "to=export").status == 0
    exported = project.root / "export/fr-en/disjoint/parl/test.news.documents"
    assert exported.read_text() == (project.root / "test.ids").read_text()
    assert project.bench("data", "export", "suite=suite.yaml", "to=export").status == 0


def test_the_paired_bootstrap_takes_documents():
    references = [["a b c d e"] * 40]
    better, worse = references[0], ["a b c d x"] * 10 + references[0][10:]
    assert paired_bootstrap(better, worse, references).p_value < 0.01
    assert paired_bootstrap(better, worse, references, documents=sorted("abcd" * 10)).p_value > 0.1


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        (["a", "b"], "has 12 lines but"),
        (["a"] * 12, "names only one document"),
        (["a", " ", *"b" * 10], "line 2: there is no id"),
    ],
)
def test_a_faulty_file_of_ids_is_refused(project, ids, cause):
    with_documents(project, ids)
    assert cause in project.refused()


@pytest.mark.parametrize(
    ("ids", "warned"), [("abcdefghijkl", False), ("abcabcabcabc", True), ("aaabcdefghij", True)]
)
def test_few_or_very_unequal_documents_get_a_warning(project, ids, warned):
    with_documents(project, list(ids))
    _, [data] = prepare(project)
    assert any(f"has {len(set(ids))} documents" in warning for warning in data.warnings) == warned


def test_the_gate_needs_the_baselines_documents(project):
    project.run("out=none", "seeds=1")
    for out, ids in (("twelve", "abcdefghijkl"), ("two", "ab" * 6)):
        with_documents(project, list(ids))
        project.run(f"out={out}", "seeds=1")
    assert project.bench("gate", "baseline=none", "candidate=twelve").status == 0
    for candidate in ("none", "two"):
        refused = project.bench("gate", "baseline=twelve", f"candidate={candidate}")
        assert refused.status == 2 and "other document ids" in refused.err


def test_ids_may_be_a_column_of_a_table_saved_on_windows(project):
    rows = "".join(f"{n % 3} ,x\r\n" for n in range(12))
    with_documents(project, f"\ufeffdoc,other\r\n{rows}", "ids.csv", file="ids.csv", column="doc")
    store, [data] = prepare(project)
    assert data.tests["test"][0].read_documents(store) == list("012" * 4)


def test_two_languages_share_their_english_and_a_test_has_few_lines_of_many_documents(project):
    english = [en for _, en in project.bitext("train", 600)]
    project.write("train.ru", ["" if n % 50 == 0 else en.replace("en", "ru") for n, en in enumerate(english)])
    project.write("train.ids", [f"page {n % 100}" for n in range(600)])
    corpus = {
        "files": project.files("train") | {"ru": "train.ru"},
        "documents": "train.ids",
        "multiway": ["fr", "ru", "en"],
        "held_out": {"test": 30, "dev": 10, "per_document": 2, "prose": True},
    }
    project.suite({"test": None}, {"test": None, "pair": "ru-en"}, corpus=corpus)
    store, (french, russian) = prepare(project)
    [test], [other] = french.tests["test"], russian.tests["test"]
    assert (french.training["trg"], test.references) == (russian.training["trg"], other.references)
    assert list(Counter(test.read_documents(store)).values()) == [2] * 15

    def pages(text):
        return {english.index(line.replace("fr", "en")) % 100 for line in store.read(text)}

    parts = list(map(pages, [test.source, french.tests["dev"][0].source, *french.training.values()]))
    assert sum(map(len, parts)) == len(set.union(*parts)) == 98

    suite = json.loads((project.root / "suite.yaml").read_text())
    suite["corpora"]["parl"]["multiway"].append("de")
    project.write("suite.yaml", json.dumps(suite))
    assert "aligned in all of fr, ru, en, de" in project.refused()


def test_teachable_entries_have_both_words_four_times(project):
    project.write(
        "train.fr", [f"Chat chien {n}" for n in range(4)] + ["rare"] * 1 + [f"x {n}" for n in range(5)]
    )
    project.write("train.en", [f"y {n}" for n in range(5)] + [f"cat rare {n}" for n in range(4)] + ["dog"])
    project.write("words.tsv", ["chat\tpuss", "chat\tcat", "chien\tdog", "rare\trare", "absent\tcat"])
    project.suite({"dictionary": "words.tsv"}, corpus={"held_out": {"dev": 0}})
    assert prepare(project)[1][0].teachable == {"test": 25}
