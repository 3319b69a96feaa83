"""Each question's cells, controls and ceilings."""

from umtbench.analysis.questions import (
    DATASETS,
    DOMAINS,
    LANGUAGES,
    LOW_RESOURCE,
    ceiling_cells,
)
from umtbench.suite.protocol import CellOutline


def outline(name):
    pair, condition, corpora = name.split("/")
    corpus, _, target = corpora.partition("+")
    return CellOutline(
        id=name,
        languages=pair.split("-"),
        condition=condition,
        corpus=corpus,
        target_corpus=target or None,
        domains=(),
        bitext=True,
        low_resource=pair == "ne-en",
    )


KINDS = ["supervised/a", "supervised/b", "disjoint/b", "parallel/a", "disjoint/a", "different-domain/b+a"]
NAMES = [f"{pair}/{kind}" for pair in ("fr-en", "ru-en") for kind in KINDS]
CELLS = list(map(outline, [*NAMES, "ne-en/supervised/c", "ne-en/parallel/c", "ne-en/disjoint/c"]))


def ids(cells):
    return [cell.id for cell in cells]


def with_controls(question, cells=CELLS):
    return {cell.id: ids(question.controls(cells, cell)) for cell in question.cells(cells)}


def test_each_question_varies_one_thing_and_has_no_parallel_cell():
    assert with_controls(LANGUAGES) == {f"ru-en/disjoint/{c}": [f"fr-en/disjoint/{c}"] for c in "ab"}
    assert with_controls(DOMAINS) == {"fr-en/different-domain/b+a": ["fr-en/disjoint/b", "fr-en/disjoint/a"]}
    assert with_controls(DATASETS) == {"fr-en/disjoint/b": ["fr-en/disjoint/a"], "fr-en/disjoint/a": []}
    assert with_controls(LOW_RESOURCE) == {"ne-en/disjoint/c": []}


def test_pairs_with_two_scripts_answer_if_there_are_no_others():
    russian = [cell for cell in CELLS if cell.pair == "ru-en"]
    assert ids(DOMAINS.cells(russian)) == ["ru-en/different-domain/b+a"]
    assert ids(DATASETS.cells(russian)) == ["ru-en/disjoint/b", "ru-en/disjoint/a"]


def test_two_corpora_in_different_languages_do_not_test_datasets():
    assert DATASETS.cells([outline("fr-en/disjoint/a"), outline("de-en/disjoint/b")]) == []


def test_the_ceiling_is_trained_on_the_corpus_of_the_test():
    cell = outline("fr-en/different-domain/b+a")
    assert ids(ceiling_cells(CELLS, cell, "a")) == ["fr-en/supervised/a"]
    assert ceiling_cells(CELLS, cell, "c") == []
    own, other = ceiling_cells(CELLS, cell, "newstest")
    assert ids([own, other]) == ["fr-en/supervised/b", "fr-en/supervised/a"]
