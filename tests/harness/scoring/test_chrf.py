import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import CHRF

from umtbench.scoring.metrics import Scoring, blanks_as_missing, chrf

LINE = st.text("aAb .(İß\u00a0\tд我\U0010ffff", max_size=20)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(LINE, LINE, LINE), min_size=1, max_size=5), st.booleans(), st.booleans())
def test_counts_and_signature_are_sacrebleus(rows, lowercase, has_words):
    metric = chrf.CHRF_PLUS_PLUS if has_words else chrf.CHRF
    output, *references = map(list, zip(*rows, strict=True))
    ours, theirs = (
        metric.measure(output, references, Scoring(lowercase=lowercase)),
        CHRF(lowercase=lowercase, word_order=2 * has_words),
    )
    assert ours.statistics.tolist() == theirs._extract_corpus_statistics(
        output, blanks_as_missing(references)
    )
    assert ours.signature == theirs.get_signature().format()
    expected = theirs.corpus_score(output, blanks_as_missing(references)).score
    assert metric.corpus_score(ours.statistics) == expected
    assert metric.score(ours.statistics.sum(axis=0)) == pytest.approx(expected)


def test_a_lines_references_may_fall_into_different_batches():
    lines = [
        [f"{word} {n * step} stays." for n in range(140)]
        for word, step in (("a", 1), ("b", 1), ("a", 2), ("c", 3))
    ]
    ours = chrf.CHRF_PLUS_PLUS.measure(lines[0], lines[1:], Scoring()).statistics
    assert ours.tolist() == CHRF(word_order=2)._extract_corpus_statistics(lines[0], lines[1:])
