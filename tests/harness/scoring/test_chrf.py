from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import CHRF

from umtbench.scoring.metrics import Scoring, blanks_as_missing, chrf

LINE = st.text("aAb İß\u00a0\tд我\U0010ffff", max_size=20)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(LINE, LINE, LINE), min_size=1, max_size=3), st.booleans())
def test_counts_and_signature_are_sacrebleus(rows, lowercase):
    output, *references = map(list, zip(*rows, strict=True))
    ours, theirs = (
        chrf.CHRF.measure(output, references, Scoring(lowercase=lowercase)),
        CHRF(lowercase=lowercase),
    )
    assert ours.statistics.tolist() == theirs._extract_corpus_statistics(
        output, blanks_as_missing(references)
    )
    assert ours.signature == theirs.get_signature().format()
