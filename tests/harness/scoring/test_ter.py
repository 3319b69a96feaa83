"""TER is sacreBLEU's number, or else it is left out with a reason."""

import random
from itertools import chain, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import TER

from umtbench.scoring.metrics import Scoring, ter
from umtbench.scoring.subsets import score_subsets


def lines(count, words, vocabulary, seed):
    rng = random.Random(seed)
    return [" ".join(f"w{rng.randrange(vocabulary)}" for _ in range(words)) for _ in range(count)]


def measure(output, references, tokenize=None):
    return ter.TER.measure(output, references, Scoring(tokenize))


def assert_as_in_sacrebleu(output, *references):
    expected = TER().sentence_score(output, references)
    counts, _, reason = measure([output], [[line] for line in references])
    assert (counts.tolist(), reason) == ([[expected.num_edits, expected.ref_length]], None)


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


@pytest.mark.parametrize("seed", range(12))
def test_long_lines_with_moved_and_missing_parts(seed):
    rng = random.Random(seed)
    reference = lines(1, 70, 60, seed)[0].split()
    cuts = [0, *sorted(rng.sample(range(70), 3)), 70]
    parts = [reference[start:end] for start, end in pairwise(cuts)] + [["x"] * rng.randrange(35)]
    assert_as_in_sacrebleu(" ".join(chain(*rng.sample(parts, 4))), " ".join(reference))


def test_where_sacrebleu_reaches_its_limit_on_shifts():
    assert_as_in_sacrebleu(*lines(2, 32, 2, seed=0))


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(ter, "MIN_STEP_LIMIT", 0)
    monkeypatch.setattr(ter, "STEPS_PER_SENTENCE", 3000)


@pytest.mark.parametrize(
    ("words", "vocabulary", "references", "kept"),
    [(20, 1000, 1, True), (20, 2, 1, False), (60, 1000, 1, False), (20, 1000, 6, False)],
    ids=["ordinary", "repetitive", "long", "many references"],
)
def test_all_lines_are_left_out_when_the_steps_run_out(few_steps, words, vocabulary, references, kept):
    output, *reference_texts = (lines(5, words, vocabulary, seed) for seed in range(1 + references))
    counts, _, reason = measure(output, reference_texts)
    if kept:
        assert np.isfinite(counts).all() and reason is None
    else:
        assert np.isnan(counts).all() and "needs over 15,000 steps" in reason


def test_a_thousand_paragraphs_are_left_out_without_a_search(monkeypatch):
    monkeypatch.delattr(ter, "count_edits")
    paragraphs = lines(1, 250, 100, seed=0) * 1000
    assert "needs over 20,000,000 steps" in measure(paragraphs, [paragraphs]).why_left_out


def test_the_warning_names_a_line_that_is_too_long():
    warning = measure(["a", "b " * 401], [["a", "b"]]).why_left_out
    assert "over 400 words in 1 of 2 lines (first: line 2)" in warning


def test_a_subset_has_no_ter_if_no_line_has_one(few_steps):
    output = lines(2, 100, 1000, seed=0)
    statistics = {ter.TER: measure(output, [output]).statistics}
    [subset] = score_subsets(output, [output], statistics, [2], 1, "fr", Scoring())
    assert subset.scores["TER"] is None


def test_chinese_is_split_into_characters():
    statistics, signature, _ = measure(["我是学生"], [["我是老生"]], "zh")
    assert ter.TER.corpus_score(statistics) == 25 and "asian:yes" in signature


def test_the_reason_reaches_the_log_the_row_and_the_report(project, report, monkeypatch):
    monkeypatch.setattr(ter, "MAX_LINE_WORDS", 6)
    reason = "TER is left out: the output or a reference has over 6 words in 12 of 12 lines"
    assert reason in project.run().err and reason in report.text()
    [row] = project.rows(final=True)
    assert row["ter"] is None and any(reason in warning for warning in row["warnings"])


def test_the_board_accepts_a_claimed_ter_that_it_cannot_compute(project, monkeypatch):
    project.run()
    assert project.rows(final=True)[0]["ter"] is not None
    project.bench("submit")
    monkeypatch.setattr(ter, "MAX_LINE_WORDS", 6)
    finished = project.bench("leaderboard", "suite=suite.yaml", "out=checked")
    assert finished.status == 0 and "Self-reported" in finished.out
