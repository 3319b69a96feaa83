import numpy as np
import pytest
import sacrebleu
from tests.toolkit.defaults import defaults

from umtkit import _native
from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.mert import MertSettings, corpus_bleu, mert
from umtkit.smt.phrase_table import PhraseTable
from umtkit.text.preprocess import Bitext


def random_rows(random, count, longest):
    return Ragged.from_rows(random.integers(3, 7, random.integers(4, longest)) for _ in range(count))


@pytest.mark.parametrize("longest", [8, 16])
def test_tuning_bleu_is_bleu(longest):
    random = np.random.default_rng(0)
    outputs, references = random_rows(random, 50, longest), random_rows(random, 50, 12)
    texts = [[" ".join(map(str, row)) for row in rows] for rows in (outputs, references)]
    expected = sacrebleu.corpus_bleu(texts[0], [texts[1]], tokenize="none").score
    assert 100 * corpus_bleu(outputs, references) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_no_point_along_any_axis_beats_the_line_search(seed):
    random = np.random.default_rng(seed)
    pool = _native.CandidatePool(random_rows(random, 10, 12), 3)
    candidates = np.repeat(np.arange(10, dtype=np.int32), 8), random_rows(random, 80, 12)
    features = random.normal(size=(80, 3)).astype(np.float32)
    features[:, 0] = features[:, 0].round()  # equal slopes, as a count gives
    assert pool.add(*candidates, features) == 80
    assert pool.add(*candidates, features) == 0

    weights, bleu = pool.optimise(np.ones(3, np.float32))
    assert pool.value(weights) == pytest.approx(bleu)
    steps = np.linspace(-20, 20, 801, dtype=np.float32)
    assert (
        max(pool.value(weights + step * axis) for axis in np.eye(3, dtype=np.float32) for step in steps)
        < bleu + 1e-4
    )


def test_mert_learns_which_score_to_trust():
    """Each word has a right and a wrong translation; the first score prefers the right one, but weakly."""
    words = np.arange(3, 13)
    table = PhraseTable.of(
        Ragged.from_rows(words[:, None]),
        np.arange(0, 21, 2),
        Ragged.from_rows([word + shift] for word in words for shift in (100, 200)),
        np.tile(np.array([[-1, -9], [-2, -1]], np.float32), (10, 1)),
        np.empty((20, 0), np.float32),
    )
    untuned = Translator.untuned(table, kneser_ney(Ragged.from_rows([[50]]), defaults(LanguageModelSettings)))
    source = np.random.default_rng(0).choice(words, (20, 5))
    dev, search = (
        Bitext(Ragged.from_rows(source), Ragged.from_rows(source + 100)),
        defaults(SearchSettings, stack=20),
    )

    tuned = mert(untuned, dev, defaults(MertSettings, restarts=2), search, seed=1)
    assert corpus_bleu(untuned.translate(dev.source, search), dev.target) == 0
    assert corpus_bleu(tuned.translate(dev.source, search), dev.target) == 1
    assert np.abs(tuned.weights).sum() == pytest.approx(1)
