"""TER is sacreBLEU's number, or else it is left out with a reason."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import TER

from umtbench.scoring import ter
from umtbench.scoring.statistics import measure, scores_of
from umtbench.scoring.subsets import score_subsets


def lines(count, words, vocabulary, seed):
    rng = random.Random(seed)
    return [" ".join(f"w{rng.randrange(vocabulary)}" for _ in range(words)) for _ in range(count)]


def assert_as_in_sacrebleu(output, *references):
    expected = TER().sentence_score(output, references)
    counts, warnings = ter.count_edits([output], [[line] for line in references], None)
    assert (counts.tolist(), warnings) == ([[expected.num_edits, expected.ref_length]], [])


LINE = st.lists(st.sampled_from("aAbcde"), max_size=14).map(" ".join)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(LINE, LINE.filter(bool), LINE.filter(bool))
def test_sentences(output, first, second):
    assert_as_in_sacrebleu(output, first, second)


@pytest.mark.parametrize(
    ("output", "words"), [("x w15 w9", 43), ("w45 x x x x x x", 61), ("w34 x w40 x x x x w32 w48 x w4", 63)]
)
def test_where_the_best_alignment_lies_outside_sacrebleus_beam(output, words):
    assert_as_in_sacrebleu(output, " ".join(f"w{number}" for number in range(words)))


def test_where_sacrebleu_stops_at_its_most_shifts():
    assert_as_in_sacrebleu(*lines(2, 32, 2, seed=0))


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(ter, "LEAST_STEPS", 0)
    monkeypatch.setattr(ter, "STEPS_A_SENTENCE", 3000)


@pytest.mark.parametrize(
    ("words", "vocabulary", "references", "kept"),
    [(20, 1000, 1, True), (20, 2, 1, False), (60, 1000, 1, False), (20, 1000, 6, False)],
    ids=["ordinary", "repetitive", "long", "many references"],
)
def test_all_lines_are_left_out_when_the_steps_run_out(few_steps, words, vocabulary, references, kept):
    output, *wanted = (lines(5, words, vocabulary, seed) for seed in range(1 + references))
    counts, warnings = ter.count_edits(output, wanted, None)
    if kept:
        assert np.isfinite(counts).all() and warnings == []
    else:
        assert np.isnan(counts).all() and "needs over 15,000 steps" in warnings[0]


def test_a_thousand_paragraphs_are_left_out_without_a_search(monkeypatch):
    monkeypatch.delattr(ter, "_Search")
    paragraphs = lines(1, 250, 100, seed=0) * 1000
    assert "needs over 20,000,000 steps" in ter.count_edits(paragraphs, [paragraphs], None).warnings[0]


def test_the_warning_names_a_line_that_is_too_long():
    [warning] = ter.count_edits(["a", "b " * 251], [["a", "b"]], None).warnings
    assert "over 250 words in 1 of 2 lines (first: line 2)" in warning


def test_without_ter_bleu_stands_and_a_subset_has_no_ter(few_steps):
    output = lines(2, 100, 1000, seed=0)
    statistics = measure(output, [output], None)
    assert scores_of(statistics.sum(axis=0)) == pytest.approx([100, 100, np.nan], nan_ok=True)
    [subset] = score_subsets(
        output, [output], statistics, [2], 1, language="fr", tokenize=None, lowercase=False
    )
    assert subset.scores["TER"] is None


def test_the_reason_reaches_the_log_the_row_and_the_report(project, report, monkeypatch):
    monkeypatch.setattr(ter, "TER_WORDS", 6)
    reason = "TER is left out: the output or a reference has over 6 words in 12 of 12 lines"
    assert reason in project.run().err and reason in report.text()
    [row] = project.rows(final=True)
    assert row["ter"] is None and any(reason in warning for warning in row["warnings"])


def test_the_board_takes_a_claimed_ter_that_it_leaves_out_itself(project, monkeypatch):
    project.run()
    assert project.rows(final=True)[0]["ter"] is not None
    project.bench("submit")
    monkeypatch.setattr(ter, "TER_WORDS", 6)
    finished = project.bench("leaderboard", "suite=suite.yaml", "out=checked")
    assert finished.status == 0 and "Self-reported" in finished.out
