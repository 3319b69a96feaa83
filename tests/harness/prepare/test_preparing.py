"""The text that each data condition gives."""

import gzip
import hashlib
import lzma
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from umtbench.common.store import TextStore
from umtbench.prepare import database, rows, vocabulary
from umtbench.prepare.partition import partition
from umtbench.prepare.preparer import Preparer
from umtbench.prepare.sampling import SampleSpec
from umtbench.sources.debian.source import DebianSource
from umtbench.sources.interface import CorpusText, HeldOut
from umtbench.suite.loader import load_suite

NOTHING_HELD_OUT = {"held_out": {"test": 0, "dev": 0}}


@pytest.fixture
def prepare(project):
    """Prepare a suite, and give each cell's record with its training text and its main test and dev sets."""

    def prepare(name="suite.yaml"):
        suite, store = load_suite(name).suite, TextStore(project.root / "text")
        with Preparer(suite, store, project.root / "cells") as preparer:
            prepared = list(map(preparer.prepare, suite.cells))
        cells = []
        for data in prepared:
            texts = {name: store.read(text) for name, text in data.training.items()}
            for split, tests in data.tests.items():
                for test in tests[:1]:
                    texts[split] = list(
                        zip(store.read(test.source), store.read(test.references[0]), strict=True)
                    )
            cells.append(texts | {"data": data})
        return cells

    return prepare


def side(pairs, column):
    return sorted(pair[column] for pair in pairs)


def test_the_five_conditions(project, prepare):
    dev, novels = project.bitext("dev", 5), project.bitext("novels", 30)
    project.suite(
        {"condition": "supervised", "dev": "dev"},
        {"condition": "parallel"},
        {"condition": "disjoint"},
        {"condition": "different-domain", "target_corpus": "novels"},
        {"condition": "monolingual", "corpus": "novels"},
        {"condition": "different-domain", "corpus": "novels", "target_corpus": "parl"},
        corpus=NOTHING_HELD_OUT,
        corpora={"novels": {"files": project.files("novels")}},
        tests={"dev": {"files": project.files("dev")}},
    )
    supervised, *others = prepare()
    a, b = project.train[:100], project.train[100:]
    assert list(zip(supervised["src"], supervised["trg"], strict=True)) == a
    assert list(zip(supervised["dev_src"], supervised["dev_trg"], strict=True)) == dev
    assert supervised["mono_trg"] == supervised["trg"]
    expected = [(a, a), (a, b), (a, novels), (novels, novels), (novels, a + b)]
    for cell, (src, trg) in zip(others, expected, strict=True):
        assert (sorted(cell["src"]), sorted(cell["trg"])) == (side(src, 0), side(trg, 1))
        assert set(cell["data"].training) == {"src", "trg"}


def test_the_order_depends_only_on_each_line(project, prepare):
    project.suite({"condition": "parallel", "part": "all"}, corpus=NOTHING_HELD_OUT)
    [before] = prepare()
    assert sum(pair in project.train for pair in zip(before["src"], before["trg"], strict=True)) < 6
    project.write("train.fr", side(project.train, 0))
    project.write("train.en", side(project.train, 1)[::-1])
    [after] = prepare()
    assert len(after["src"]) == 200
    assert (after["src"], after["trg"]) == (before["src"], before["trg"])


def test_no_training_line_is_a_test_or_dev_line(project, prepare):
    dev = project.bitext("dev", 5)
    project.write("other.en", [f"second {en}" for _, en in project.test])
    leaks = [project.test[0], (project.test[1][0] + "  ", "x"), ("y", project.test[2][1]), dev[0]]
    leaks += [("z", f"second {project.test[3][1]}"), (project.test[4][1], "w")]
    for column, language in enumerate(("fr", "en")):
        project.write(f"train.{language}", [pair[column] for pair in leaks + project.train])
    project.write("more.en", [project.test[5][1], dev[1][1], "harmless"])
    shared = {"dev": "dev", "extra_target": "more", "part": "all"}
    project.suite(
        {"condition": "supervised", **shared},
        {"condition": "parallel", **shared},
        corpora={"more": {"files": {"en": "more.en"}}},
        tests={
            "dev": {"files": project.files("dev")},
            "news": {"files": {"fr": "test.fr", "en": ["test.en", "other.en"]}},
        },
    )
    supervised, parallel = prepare()
    assert list(zip(supervised["src"], supervised["trg"], strict=True)) == project.train
    assert sorted(supervised["mono_trg"]) == sorted(parallel["trg"]) == [*side(project.train, 1), "harmless"]
    assert parallel["data"].overlap == 8


def tokenised(line):
    return f"&quot; {line.upper().replace('.', ' .')} &quot;\u200e"


@pytest.mark.parametrize("held_out", [False, True])
@pytest.mark.parametrize(
    "cell",
    [
        {"condition": "supervised"},
        {"condition": "parallel"},
        {"condition": "disjoint"},
        {"condition": "different-domain", "target_corpus": "more"},
        {"condition": "monolingual", "corpus": "more"},
    ],
)
def test_no_training_line_is_a_variant_of_a_test_or_dev_line(project, prepare, cell, held_out):
    dev, more = project.bitext("dev", 5), project.bitext("more", 30)
    second = [(fr, f"second {en}") for fr, en in project.test]
    project.write("other.en", [en for _, en in second])
    project.bitext("held", 60)
    project.suite(
        cell | {"extra_target": "extra"} | ({"test": "held", "dev": "held"} if held_out else {"dev": "dev"}),
        corpora={
            "more": {"files": project.files("more")},
            "extra": {"files": {"en": "extra.en"}},
            "held": {"parallel": True, "files": project.files("held")},
        },
        tests={
            "dev": {"files": project.files("dev")},
            "news": {"files": {"fr": "test.fr", "en": ["test.en", "other.en"]}},
        },
    )
    project.write("extra.en", ["harmless"])
    [clean] = prepare()
    banned = clean["test"] + clean["dev"] + ([] if held_out else second + dev)
    leaks = [(tokenised(fr), f"x{n}") for n, (fr, _) in enumerate(banned)]
    leaks += [(f"y{n}", tokenised(en)) for n, (_, en) in enumerate(banned)]
    for column, language in enumerate(("fr", "en")):
        # As many lines are added before as after, so that the boundary between the halves stays.
        before = [pair[column] for pair in leaks]
        project.write(
            f"train.{language}", before + [p[column] for p in project.train] + [f"{x}!" for x in before]
        )
        project.write(f"more.{language}", side(more, column) + [tokenised(pair[column]) for pair in banned])
    project.write("extra.en", ["harmless", *(tokenised(en) for _, en in banned)])
    [leaky] = prepare()
    assert leaky["data"].training == clean["data"].training
    assert leaky["data"].tests == clean["data"].tests
    assert leaky["data"].overlap > len(banned)


def test_variants_that_are_in_no_test_stay_in_training(project, prepare):
    project.write("test.fr", ["...", "page 1"])
    project.write("test.en", ["...", "side 1"])
    pairs = [("un", "one"), ("Un.", "One."), ("?", "!"), ("page 2", "side 2")]
    project.write("train.fr", [fr for fr, _ in pairs] + [". . ."])
    project.write("train.en", [en for _, en in pairs] + ["dots"])
    project.suite({"condition": "parallel", "part": "all"}, corpus=NOTHING_HELD_OUT)
    [cell] = prepare()
    assert (sorted(cell["src"]), sorted(cell["trg"])) == (side(pairs, 0), side(pairs, 1))


def test_a_sweep_samples_no_variant_of_a_test_line(project):
    for column, language in enumerate(("fr", "en")):
        leaks = [tokenised(pair[column]) for pair in project.test]
        project.write(f"train.{language}", leaks + [pair[column] for pair in project.train])
    project.suite({"condition": "parallel", "part": "all"}, corpus=NOTHING_HELD_OUT)
    suite, store = load_suite("suite.yaml").suite, TextStore(project.root / "text")
    [cell] = suite.cells
    with Preparer(suite, store, project.root / "cells") as preparer:
        sample = preparer.sampler(cell, preparer.prepare(cell)).sample(
            SampleSpec({"lines": 150}, 1, None, ())
        )
    assert set(store.read(sample.training["trg"])) < set(side(project.train, 1))


@pytest.mark.parametrize("change", [str, tokenised])
def test_a_supervised_system_does_not_tune_on_test_lines(project, prepare, change):
    project.write("dev.fr", [change(project.test[0][0]), "un"])
    project.write("dev.en", [change(project.test[0][1]), "one"])
    project.suite({"condition": "supervised", "dev": "dev"}, tests={"dev": {"files": project.files("dev")}})
    [cell] = prepare()
    assert (cell["dev_src"], cell["dev_trg"]) == (["un"], ["one"])
    assert any("1 pair of 'dev'" in warning for warning in cell["data"].warnings)


def test_a_corpus_without_a_test_holds_out_sets_that_shrink_to_fit(project, prepare):
    project.suite({"test": None})
    [cell] = prepare()
    assert (len(cell["test"]), len(cell["dev"]), len(cell["src"]) + len(cell["trg"])) == (26, 13, 161)
    assert set(cell["test"] + cell["dev"]) < set(project.train)
    assert len({*cell["src"], *cell["trg"], *(x for pair in cell["test"] + cell["dev"] for x in pair)}) == 239


def test_empty_sides_and_duplicates_are_removed_before_halving_and_are_counted(project, prepare):
    project.write("train.fr", ["a", "", "a", "b", "c", "a", "d", "e"])
    project.write("train.en", ["A", "lost", "A", "B", "C", "A", "D", " "])
    project.suite(corpus=NOTHING_HELD_OUT)
    [cell] = prepare()
    assert (sorted(cell["src"]), sorted(cell["trg"])) == (["a", "b"], ["C", "D"])
    [corpus] = cell["data"].corpora
    assert (corpus.kept, corpus.empty, corpus.duplicates) == (4, 2, 2)
    project.suite(corpus=NOTHING_HELD_OUT | {"deduplicate": False})
    assert sorted(prepare()[0]["src"]) == ["a", "a", "b"]


@pytest.mark.parametrize(("budget", "lines"), [({"max_lines": 10}, 10), ({"max_tokens": 69}, 9)])
def test_budgets_take_the_first_lines_of_each_half(project, prepare, budget, lines):
    project.suite(budget, {"condition": "parallel", **budget}, corpus=NOTHING_HELD_OUT)
    disjoint, parallel = prepare()
    assert sorted(disjoint["src"]) == sorted(parallel["src"]) == side(project.train[:lines], 0)
    assert sorted(disjoint["trg"]) == side(project.train[100 : 100 + lines], 1)
    assert sorted(parallel["trg"]) == side(project.train[:lines], 1)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("train.fr", lambda raw: raw.replace(b"\n", b"\r\n")),
        ("train.fr", lambda raw: b"\xef\xbb\xbf" + raw),
        ("train.fr", lambda raw: raw.removesuffix(b"\n")),
        ("train.fr.gz", gzip.compress),
        ("train.fr.xz", lzma.compress),
    ],
)
def test_how_a_file_was_saved_changes_nothing(project, prepare, name, change):
    clean = prepare()
    project.write(name, change((project.root / "train.fr").read_bytes()))
    project.suite(corpus={"files": {"fr": name, "en": "train.en"}})
    assert prepare() == clean


def test_an_edited_corpus_is_prepared_again_and_a_damaged_store_is_repaired(project, prepare):
    [first] = prepare()
    project.write(f"text/{first['data'].training['src'].id}.txt", ["damaged"])
    assert prepare() == [first]
    project.write("train.fr", [fr.upper() for fr, _ in project.train])
    assert all(line.isupper() for line in prepare()[0]["src"])


def test_an_extracted_dictionary_is_shared_and_comes_from_training_text(project, prepare):
    project.suite(
        {"dictionary": "extracted"}, {"dictionary": "extracted", "condition": "parallel", "max_lines": 9}
    )
    first, second = (cell["data"].dictionaries for cell in prepare())
    assert first == second
    store = TextStore(project.root / "text")
    words = store.read(first["test"].words)
    assert store.read(first["test"].translations) == [word.replace("fr", "en") for word in words]
    assert not set(words) & set(store.read(first["dev"].words))


def test_a_dictionary_from_another_corpus_counts_each_pair_once(project, prepare):
    project.write("wiki.fr", [fr for fr, _ in project.train] + ["seul"] * 900)
    project.write("wiki.en", [en for _, en in project.train] + ["alone"] * 900)
    wiki = {"parallel": True, "deduplicate": False, "files": project.files("wiki")}
    project.suite({"dictionary": {"extracted_from": "wiki", "pairs": 8}}, corpora={"wiki": wiki})
    words = prepare()[0]["data"].dictionaries["test"].read(TextStore(project.root / "text"))
    assert len(words) == 8 and all(accepted == [word.replace("fr", "en")] for word, accepted in words.items())


@pytest.fixture
def debian(monkeypatch):
    """Replace Debian's text by 80 documents of 6 sentences. A line's first word names its document."""
    asked = []

    def read(source, languages):
        asked.append(languages)

        def line(language, document, row):
            letters = hashlib.sha256(f"{source.domain} {language} {document} {row}".encode()).digest()
            words = [
                "".join(chr(97 + n % 26) for n in letters[start : start + 5]) for start in range(0, 30, 5)
            ]
            return f"{language}{chr(97 + document // 26)}{chr(97 + document % 26)} {' '.join(words)}."

        rows = [(d, tuple(line(x, d, r) for x in languages)) for d in range(80) for r in range(6)]
        return CorpusText(rows, list(map(str, range(80))), is_pinned=False)

    monkeypatch.setattr(DebianSource, "read", read)
    monkeypatch.setattr(DebianSource, "fingerprint", lambda source, languages: source.domain)
    return asked


def test_the_stress_test_keeps_documents_whole_and_its_columns_comparable(prepare, debian):
    cells = dict(
        zip((cell.id for cell in load_suite("stress-test").suite.cells), prepare("stress-test"), strict=True)
    )
    assert len(cells) == 22
    disjoint = cells["fr-en/disjoint/manuals"]
    parts = [disjoint["src"], disjoint["trg"], side(disjoint["test"], 0), side(disjoint["dev"], 0)]
    documents = [{line[2:4] for line in part} for part in parts]
    assert sum(map(len, documents)) == len(set.union(*documents)) == 80
    for name in ("supervised/manuals", "parallel/manuals", "different-domain/manuals+games"):
        assert sorted(cells[f"fr-en/{name}"]["src"]) == sorted(disjoint["src"])
    for name, cell in cells.items():
        pair, _, corpora = name.split("/")
        headline = "manuals" if "+" in corpora else corpora
        assert cell["test"] == cells[f"{pair}/supervised/{headline}"]["test"]
        if pair == "ru-en":
            french = cells[name.replace("ru-en", "fr-en")]
            assert (cell["trg"], side(cell["test"], 1)) == (french["trg"], side(french["test"], 1))
    assert "not the pinned text" in disjoint["data"].warnings[0]


def test_smoke_reads_one_corpus_in_one_pair(prepare, debian):
    assert len({tuple(cell["test"]) for cell in prepare("smoke")}) == 1
    assert debian == [("en", "fr")]


@pytest.fixture(scope="module")
def shared_database(tmp_path_factory):
    with database.open_database(tmp_path_factory.mktemp("database")) as opened:
        yield opened


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.integers(1, 9), max_size=80), st.integers(0, 60), st.integers(0, 30))
def test_a_partition_loses_no_row_and_divides_no_document(shared_database, sizes, test, dev):
    documents = [[(f"f{d}x{r}", f"e{d}x{r}") for r in range(size)] for d, size in enumerate(sizes)]
    numbered = [(number, row) for number, document in enumerate(documents) for row in document]
    loaded, _, _ = rows.load_rows(shared_database, ("fr", "en"), numbered)
    keys = HeldOut(test=test, dev=dev)
    parts = partition(loaded, keys, (True, True), has_documents=True)
    held_out = [[row for _, row in rows] for rows in (parts.test, parts.dev)]
    pieces = [*held_out, list(parts.half_a), list(parts.half_b)]
    assert sorted(row for piece in pieces for row in piece) == sorted(row for _, row in numbered)
    assert all(any(set(document) <= set(piece) for piece in pieces) for document in documents)
    assert len(parts.test) <= test and len(parts.dev) <= dev
    assert abs(len(pieces[2]) - len(pieces[3])) <= max(sizes, default=0)
    assert partition(loaded, keys, (False, True), has_documents=True).dev == parts.dev


def test_the_order_is_by_the_sha256_of_each_line(project, prepare):
    [cell] = prepare()
    assert cell["src"] == sorted(cell["src"], key=lambda line: hashlib.sha256(line.encode()).digest())


def test_the_size_of_a_batch_changes_nothing(project, prepare, monkeypatch):
    for language in ("fr", "en"):
        lines = (project.root / f"train.{language}").read_text().splitlines()
        project.write(f"train.{language}", [*[""] * 9, *lines, *lines[:30]])
    project.suite({"condition": "supervised", "test": None}, {"max_tokens": 300, "dictionary": "extracted"})
    whole = prepare()
    shutil.rmtree(project.root / "cells")
    for module, name in (
        (database, "BATCH_ROWS"),
        (rows, "BATCH_ROWS"),
        (vocabulary, "_MAX_DISTINCT_TOKENS"),
    ):
        monkeypatch.setattr(module, name, 7)
    assert prepare() == whole


def test_skipped_lines_and_budgets_by_language(project, prepare):
    novels = project.bitext("novels", 30)
    project.suite(
        {"condition": "different-domain", "target_corpus": "novels"},
        {"condition": "monolingual", "corpus": "novels", "max_tokens": {"en": 35}},
        corpus=NOTHING_HELD_OUT | {"skip_lines": 20},
        corpora={"novels": {"files": project.files("novels"), "max_tokens": {"en": 76}}},
    )
    different, monolingual = prepare()
    assert (sorted(different["src"]), sorted(different["trg"])) == (
        side(project.train[20:110], 0),
        side(novels[:10], 1),
    )
    assert (sorted(monolingual["src"]), sorted(monolingual["trg"])) == (side(novels, 0), side(novels[:5], 1))


def test_temporary_files_of_a_killed_preparation_are_removed(project, prepare):
    left = project.write("cells/spill-killed/blocks/large", "...")
    with database.open_database(project.root / "cells"):
        prepare()
        assert not left.exists() and len(list(project.root.glob("cells/spill-*"))) == 1
    assert not list(project.root.glob("cells/spill-*"))
