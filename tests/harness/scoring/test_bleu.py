from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

from umtbench.scoring.metrics import Scoring, blanks_as_missing, bleu

PIECES = [*"aaAb1٣.,-(İ我\n\t\u00a0", " ", " ", " a ", " b ", "&amp;", "lt;", "<skipped>"]
LINE = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(LINE, LINE, LINE), min_size=1, max_size=5),
    st.booleans(),
    st.sampled_from([None, None, "char", "none", "zh"]),
)
def test_counts_and_signature_are_sacrebleus(rows, lowercase, tokenize):
    output, *references = map(list, zip(*rows, strict=True))
    ours = bleu.BLEU.measure(output, references, Scoring(tokenize, lowercase))
    theirs = BLEU(lowercase=lowercase, tokenize=tokenize)
    assert ours.statistics.tolist() == theirs._extract_corpus_statistics(
        output, blanks_as_missing(references)
    )
    assert ours.signature == theirs.get_signature().format()


def test_kept_references_serve_several_outputs_of_several_batches():
    texts = [[f"the {n % step} and the {n % 2} and so on" for n in range(450)] for step in (2, 3, 5, 7)]
    for output in texts[:2]:
        ours = bleu.BLEU.measure(output, texts[2:], Scoring()).statistics
        assert ours.tolist() == BLEU()._extract_corpus_statistics(output, texts[2:])
