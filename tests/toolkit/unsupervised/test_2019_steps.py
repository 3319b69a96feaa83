"""Round-trip tuning and the joint table, against their formulas."""

import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit.errors import ToolkitError
from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.mert import MertSettings, corpus_bleu
from umtkit.smt.phrase_table import PhraseTable
from umtkit.unsupervised.joint_table import joint_table
from umtkit.unsupervised.round_trip import RoundTrips

SEARCH = defaults(SearchSettings, stack=20)


def table(entries):
    """From {source: {target: scores}}. Reordering repeats the first score, so that it can be traced."""
    rows = [row for targets in entries.values() for row in targets.items()]
    scores = np.array([scores for _, scores in rows], np.float32)
    first = np.cumsum([0, *map(len, entries.values())])
    targets = Ragged.from_rows(target for target, _ in rows)
    return PhraseTable.of(Ragged.from_rows(entries), first, targets, scores, scores[:, [0] * 6])


def test_the_joint_table_keeps_shared_pairs_with_the_scores_that_predict_real_text():
    forward_table = table(
        {
            (5, 6): {(15,): [1, 2, 3, 4], (15, 16): [5, 6, 7, 8], (14,): [9, 9, 9, 9], (13,): [0, 0, 0, 0]},
            (4,): {(14,): [0, 0, 0, 0]},
            (5,): {(15,): [11, 12, 13, 14]},
        }
    )
    backward_table = table(
        {
            (13,): {(5, 6): [0, 0, 0, 0]},
            (14,): {(5, 6): [0, 0, 21, 22], (3, 3, 3): [0, 0, 0, 0]},
            (15, 16): {(5, 6): [0, 0, 23, 24]},
            (15,): {(5,): [0, 0, 25, 26]},
        }
    )
    joint = joint_table(forward_table, backward_table, max_entries=2)
    sources = joint.sources[np.repeat(np.arange(len(joint.sources)), np.diff(joint.first))]
    entries = zip(sources, joint.targets, joint.scores.tolist(), joint.reordering[:, 0], strict=True)
    assert sorted(entries, key=lambda entry: entry[0]) == [
        ([5], [15], [25, 26, 13, 14], 11),
        ([5, 6], [15, 16], [23, 24, 7, 8], 5),
        ([5, 6], [14], [21, 22, 9, 9], 9),
    ]
    with pytest.raises(ToolkitError, match="agree on no phrase pair"):
        joint_table(forward_table, forward_table, 2)


@pytest.fixture
def task():
    """Word n translates as n + 10, or wrongly as that and a second word, which default weights prefer."""
    random = np.random.default_rng(0)

    def text(first, count):
        steps = random.integers(1, 3, (count, 7))
        return Ragged.from_rows(
            (first + (random.integers(10, size=(count, 1)) + steps.cumsum(1)) % 10).tolist()
        )

    def translator(source, target):
        entries = {
            (source + n,): {(target + n,): [-0.1] * 4, (target + n, target + (n + 1) % 10): [-0.2] * 4}
            for n in range(10)
        }
        return Translator.untuned(
            table(entries), kneser_ney(text(target, 300), defaults(LanguageModelSettings, order=2))
        )

    return translator(3, 13), translator(13, 3), text(3, 30), text(13, 30)


def test_the_objective_equals_the_formula_of_the_paper(task):
    forward, backward, source, target = task
    translated, synthetic = forward.translate(source, SEARCH), backward.translate(target, SEARCH)
    trips = [(backward.translate(translated, SEARCH), source), (forward.translate(synthetic, SEARCH), target)]
    length_penalty = np.prod([max(1, len(back.values) / len(original.values)) for back, original in trips])
    entropy, real = (
        -forward.lm.score(text).sum() / (len(text.values) + len(text)) for text in (translated, target)
    )
    assert length_penalty * entropy > real
    expected = sum(corpus_bleu(*trip) for trip in trips) - (length_penalty * entropy - real) ** 2
    assert RoundTrips(backward, source, target, SEARCH).objective(forward) == pytest.approx(
        expected, rel=1e-5
    )


def test_tuning_without_parallel_text_finds_the_right_translations(task):
    forward, backward, source, target = task
    right = Ragged(source.values + 10, source.offsets)
    before = corpus_bleu(forward.translate(source, SEARCH), right)
    settings = defaults(MertSettings, iterations=8, n_best=20, restarts=5)
    for _ in range(2):
        forward = RoundTrips(backward, source, target, SEARCH).tune(forward, settings, 1)
        backward = RoundTrips(forward, target, source, SEARCH).tune(backward, settings, 1)
    assert before < 0.7
    assert corpus_bleu(forward.translate(source, SEARCH), right) > 0.95
