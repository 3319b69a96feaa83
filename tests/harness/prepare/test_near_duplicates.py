"""Which lines are near duplicates, and where they are removed."""

import random

import numpy as np
import pytest
from rapidfuzz import fuzz

from umtbench.common.store import TextStore
from umtbench.prepare import near_duplicates, pair_files
from umtbench.prepare.database import open_database
from umtbench.prepare.leaks import Leaks
from umtbench.prepare.preparer import Preparer
from umtbench.prepare.prose import is_prose
from umtbench.suite.loader import load_suite

NEAR = [
    ("Go to page 12.", "go to PAGE 7"),
    ("~Open", "Open…"),
    ("Delete the extraordinarily row", "Delete the top row"),
    ("Delete the row", "Delete the extraordinarily row"),
    ("Percent", "Percentage"),
    ("Выберите нужные строки таблицы", "Выбирайте нужную строку таблицы"),
    ("我们今天下午去图书馆看书", "他们今天下午去图书馆看书"),
    (
        "Nothing else matters. Save your work before closing!",
        "Save your work before closing. Zebras jump high",
    ),
    ("यो फाइल खोल्न सकिएन अहिले। अर्को कुरा हो", "पहिलो वाक्य फरक छ। यो फाइल खोल्न सकिएन अहिले।"),
]
DIFFERENT = [
    ("Delete the row", "Insert the row"),
    ("12", "13"),
    ("", "..."),
    ("Save your work. Nothing else matters here at all", "Save your work. Zebras jump over high fences"),
    ("one two three four", "four three two one"),
]


@pytest.fixture(scope="module")
def are_near(tmp_path_factory):
    with open_database(tmp_path_factory.mktemp("database")) as database:
        yield Leaks(database, remove_near_duplicates=True).are_near_duplicates


def sentences(count, seed):
    draw = random.Random(seed)
    words = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=draw.randint(2, 9))) for _ in range(3000)]
    return [" ".join(draw.choices(words, k=draw.randint(6, 30))) + "." for _ in range(count)]


def test_each_kind_is_found_in_both_directions_and_nothing_else(are_near):
    for pairs, expected in ((NEAR, True), (DIFFERENT, False)):
        first, second = map(list, zip(*pairs, strict=True))
        assert are_near(first, second) == are_near(second, first) == [expected] * len(pairs)


def test_nearly_all_edited_lines_are_found_however_the_work_is_divided(are_near, monkeypatch):
    originals, draw = sentences(400, 1), random.Random(0)
    edited = [" ".join("xyzw" if draw.random() < 0.15 else w for w in line.split()) for line in originals]
    alike = np.array([fuzz.ratio(a, b) >= 81 for a, b in zip(originals, edited, strict=True)])
    found = are_near(edited + sentences(200, 2), originals)
    assert alike.sum() > 300 and np.array(found[:400])[alike].mean() > 0.99 and not any(found[400:])
    monkeypatch.setattr(near_duplicates, "_LINES_IN_A_PART", 300)
    monkeypatch.setattr(near_duplicates, "_LINES_AT_ONCE", 250)
    monkeypatch.setattr(near_duplicates, "_BYTES_IN_A_RANGE", 5000)
    monkeypatch.setattr(near_duplicates, "_SMALL_TEXT_LINES", 0)
    monkeypatch.setattr(pair_files, "_PAIRS_AT_ONCE", 1000)
    assert are_near(edited + sentences(200, 2), originals) == found


def prepared(project):
    suite, store = load_suite("suite.yaml").suite, TextStore(project.root / "text")
    with Preparer(suite, store, project.root / "cells") as preparer:
        return store, list(map(preparer.prepare, suite.cells))


def changed(line):
    return f"Well, {line.upper()}"


def test_they_leave_training_and_the_target_side_of_cells_that_are_not_parallel(project):
    fr, en = sentences(40, 3), sentences(40, 4)
    test_fr, test_en = sentences(2, 5), sentences(2, 6)
    fr[0], en[1] = changed(test_fr[0]), changed(test_en[1])
    en[30] = changed(en[5])  # Half B nearly translates a line of half A.
    for name, lines in {"train.fr": fr, "train.en": en, "test.fr": test_fr, "test.en": test_en}.items():
        project.write(name, lines)
    project.write("more.en", [changed(en[6]), changed(test_en[0]), "harmless"])
    shared = {"extra_target": "more"}
    keys = {"corpus": {"held_out": {"dev": 0}}, "corpora": {"more": {"files": {"en": "more.en"}}}}
    project.suite(shared, shared | {"condition": "parallel"}, **keys, near_duplicates=None)
    store, (disjoint, parallel) = prepared(project)
    assert set(store.read(disjoint.training["src"])) == set(fr[2:20])
    assert set(store.read(disjoint.training["trg"])) == {*en[20:], "harmless"} - {en[30]}
    assert (disjoint.overlap, disjoint.removed_translations, disjoint.warnings) == (3, 2, [])
    assert set(store.read(parallel.training["trg"])) == {*en[2:20], changed(en[6]), "harmless"}

    project.suite({"max_lines": 2}, **keys, near_duplicates=None)
    assert set(store.read(prepared(project)[1][0].training["src"])) == set(fr[2:4])
    project.suite(shared, **keys, near_duplicates="keep")
    assert [text.lines for text in prepared(project)[1][0].training.values()] == [20, 23]


def test_text_from_one_template_gets_an_error_that_names_the_way_out(project):
    for name, numbers in (("train", range(30)), ("test", range(30, 34))):
        project.write(f"{name}.fr", [f"phrase {n}" for n in numbers])
        project.write(f"{name}.en", [f"sentence {n}" for n in numbers])
    project.suite(near_duplicates=None)
    assert "near_duplicates: keep" in project.refused()


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (("Cliquez sur le bouton pour continuer.", "Click the button to go on."), True),
        (("点击按钮继续。", "Click the button to go on."), True),
        (("Cliquez sur le bouton pour continuer", "Click the button to go on"), False),
        (("Cliquez ici.", "Click here."), False),
        (("SOMME(A1:B2; 3) renvoie 12,5.", "SUM(A1:B2; 3) returns 12.5."), False),
        (("Prend en charge Perl Python Ruby et Lua.", "Supports Perl Python Ruby and Lua."), False),
    ],
)
def test_prose_is_a_sentence_that_cannot_be_copied(row, expected):
    assert is_prose(row) == expected
