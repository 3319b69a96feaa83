import math
from collections import Counter

import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit import files
from umtkit.errors import ToolkitError
from umtkit.ragged import Ragged
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.vocabulary import Vocabulary


def zipf_text(lines, seed):
    random = np.random.default_rng(seed)
    return [[f"w{word % 400}" for word in random.zipf(1.4, random.integers(0, 12))] for _ in range(lines)]


def textbook(sentences, order):
    """p(word | context) straight from Chen and Goodman's definition, with no pruning."""
    padded = [("<s>", *sentence, "</s>") for sentence in sentences]
    raw = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    preceded = Counter(ngram[1:] for ngram in raw if len(ngram) > 1)
    count = {g: raw[g] if len(g) == order or g[0] == "<s>" else preceded[g] for g in raw if g != ("<s>",)}
    discount = {}
    for n in range(1, order + 1):
        t = Counter(c for g, c in count.items() if len(g) == n)
        discount[n] = [0] + [k - (k + 1) * t[1] / (t[1] + 2 * t[2]) * t[k + 1] / t[k] for k in (1, 2, 3)]

    def p(word, context):
        lower = p(word, context[1:]) if context else 1 / (sum(len(g) == 1 for g in count) + 1)
        followers = {g[-1]: c for g, c in count.items() if g[:-1] == context}
        if not followers:
            return lower
        d, seen = discount[len(context) + 1], followers.get(word, 0)
        reserved = sum(d[min(c, 3)] for c in followers.values())
        return (seen - d[min(seen, 3)] + reserved * lower) / sum(followers.values())

    return p


def test_probabilities_follow_the_definition():
    train, test, vocabulary = zipf_text(600, 1), [*zipf_text(15, 2), ["w1", "unseen", "w2"]], Vocabulary()
    model = kneser_ney(vocabulary.encode(train), defaults(LanguageModelSettings, order=3, prune=0))
    p = textbook(train, 3)
    padded = [("<s>", *sentence, "</s>") for sentence in test]
    expected = [sum(math.log(p(s[i], s[max(0, i - 2) : i])) for i in range(1, len(s))) for s in padded]
    assert model.score(vocabulary.encode(test)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("order", "prune"), [(2, 0), (5, 0), (5, 1)])
def test_kenlm_reads_our_arpa_and_agrees(tmp_path, order, prune):
    kenlm = pytest.importorskip("kenlm", reason="kenlm does not compile on Python 3.13 or later")
    vocabulary = Vocabulary(["only-in-the-other-language"])
    train = [*zipf_text(2000, 1), ["|||", "[x]", "&apos;", "a\u00a0b"]]
    model = kneser_ney(vocabulary.encode(train), defaults(LanguageModelSettings, order=order, prune=prune))
    files.write_bytes(tmp_path / "lm.arpa", model.arpa(vocabulary))
    oracle = kenlm.Model(str(tmp_path / "lm.arpa"))

    test = [*zipf_text(200, 2), *train[-50:], ["unseen", "only-in-the-other-language", "w1"]]
    expected = [oracle.score(" ".join(sentence)) for sentence in test]
    assert model.score(vocabulary.encode(test)) / math.log(10) == pytest.approx(expected, abs=1e-3)

    words = {word for sentence in train for word in sentence} | {"</s>", "<unk>"}
    for context in ("", "w1 w1", "w1 w2 w1 w1", "w7 unseen"):
        scores = (list(oracle.full_scores(f"{context} {word}", eos=False))[-1][0] for word in words)
        assert sum(10**score for score in scores) == pytest.approx(1, abs=1e-4)


def test_pruning_drops_singletons_of_order_three_and_above():
    text = Ragged.from_rows([[3, 4, 5], [3, 4, 6]])
    sizes = np.diff(kneser_ney(text, defaults(LanguageModelSettings, order=4, prune=1)).ends)
    assert sizes.tolist() == [7, 6, 1, 0]


def test_discounts_fall_back_on_a_repeated_sentence(caplog):
    model = kneser_ney(Ragged.from_rows([[3, 4, 5]] * 4), defaults(LanguageModelSettings))
    seen, shuffled = model.score(Ragged.from_rows([[3, 4, 5], [5, 4, 3]]))
    assert "fall back" in caplog.text
    assert -math.inf < shuffled < seen < 0


def test_a_word_spelled_like_a_marker_is_an_ordinary_word():
    def scores(word):
        vocabulary = Vocabulary()
        text = vocabulary.encode([["a", word, "b"], [word, "a"]])
        model = kneser_ney(text, defaults(LanguageModelSettings))
        return model.score(text).tolist(), model.arpa(vocabulary)

    for marker in ("<s>", "</s>", "<unk>"):
        marked, arpa = scores(marker)
        assert marked == scores("plain")[0]
        with pytest.raises(ToolkitError, match="ARPA reserves"):
            next(arpa)
