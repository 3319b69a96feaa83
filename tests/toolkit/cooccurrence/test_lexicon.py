"""The parts of `cooc` that find a lexicon and a word order, each with a known answer."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import ortho_group
from tests.toolkit.defaults import defaults

from umtkit import _native
from umtkit.cooccurrence.choices import Choices
from umtkit.cooccurrence.lexicon import inverted
from umtkit.cooccurrence.loanwords import loanwords
from umtkit.cooccurrence.mapping import Words
from umtkit.cooccurrence.preordering import learn_word_order, reordered
from umtkit.cooccurrence.scoring import by_size, softmax_by_word, word_kinds
from umtkit.cooccurrence.spaces import Projection, Space, nearest_keys, with_csls
from umtkit.cooccurrence.units import Units
from umtkit.cooccurrence.vectors import VectorSettings
from umtkit.similarity import unit_length
from umtkit.text.casing import DEFAULT_CASING
from umtkit.vocabulary import Vocabulary


def units(**counts):
    return Units(np.zeros(0, np.int32), list(counts), np.array(list(counts.values())))


def test_loanwords_are_found_across_scripts_by_their_consonants():
    source = units(गोलकिपर=9, президент=9, घर=9, डल्फिन=2)
    target = units(house=9, president=9, goalkeeper=9, dolphin=9)
    found = {
        source.spellings[f]: target.spellings[e] for f, e in zip(*loanwords(source, target), strict=True)
    }
    assert found == {"गोलकिपर": "goalkeeper", "президент": "president"}


def test_a_projection_from_some_pairs_matches_all_the_words_of_a_rotated_space():
    x = unit_length(np.random.default_rng(0).standard_normal((300, 20), np.float32))
    z = (x @ ortho_group.rvs(20, random_state=0)).astype(np.float32)
    f, e = Projection.fit(x[:100], z[:100], np.ones(100, np.float32))(x, z).nearest(1, targets=300)
    assert f.tolist() == e.tolist() == list(range(300))


def test_the_scores_of_pairs_equal_those_of_the_whole_matrix():
    x, z = (unit_length(side) for side in np.random.default_rng(0).standard_normal((2, 60, 8), np.float32))
    f, e = np.indices((60, 60)).reshape(2, -1)
    assert Space(x, z).scores(f, e) == pytest.approx(with_csls(x @ z.T).ravel(), abs=1e-5)


@pytest.mark.parametrize("keys", [3, 64, 1000])
@pytest.mark.parametrize("with_bytes", sorted({False, _native.ByteProducts.supported()}))
def test_the_nearest_keys_are_those_of_the_exact_product(keys, with_bytes, monkeypatch):
    monkeypatch.setattr(_native, "ByteProducts", SimpleNamespace(supported=lambda: with_bytes))
    random = np.random.default_rng(0)
    x, z = (unit_length(random.standard_normal((rows, 50), np.float32)) for rows in (130, keys))
    penalties = random.random(keys, np.float32) - 0.5
    scores, nearest = x @ z.T - penalties, nearest_keys(x, z, 10, penalties)
    assert nearest.values == pytest.approx(-np.sort(-scores)[:, :10], abs=1e-5)
    assert nearest.values == pytest.approx(np.take_along_axis(scores, nearest.columns, axis=1), abs=1e-5)


def test_pairs_of_words_are_counted_within_lines_and_capitals_are_kept_apart():
    vocabulary = Vocabulary()
    text = vocabulary.encode([["A", "b", "c"], ["a", "b"], ["A", "d"]])
    words = Words.of(text, vocabulary.spellings(), DEFAULT_CASING, defaults(VectorSettings, words=3), seed=1)
    assert words.usual_forms == ["A", "b", "c"]
    assert words.capitalised == pytest.approx([2 / 3, 0, 0])
    assert words.vectors.following.toarray().tolist() == [[0, 2, 0], [0, 0, 1], [0, 0, 0]]
    assert words.vectors.window.toarray().tolist() == [[0, 2, 1], [2, 0, 1], [1, 1, 0]]


def test_a_word_is_rare_or_frequent_or_a_function_word_by_degrees():
    kinds = word_kinds(units(the=10**6, house=200, yurt=20, zorg=1))
    assert kinds == pytest.approx(np.array([[0, 0, 1], [0, 1, 0], [0.5, 0.5, 0], [1, 0, 0]]), abs=1e-6)


def test_the_smaller_text_decides_which_weights_a_feature_gets():
    features = dict.fromkeys(("meaning", "spelling"), np.ones(1, np.float32))
    assert by_size(features, units(a=10**7), units(a=10**5)) == {
        "meaning": 0,
        "meaning_small": 1,
        "spelling": 1,
    }
    assert by_size(features, units(a=10**7), units(a=10**7)) == {
        "meaning": 1,
        "meaning_small": 0,
        "spelling": 1,
    }


def test_probabilities_sum_to_one_for_each_word_at_any_temperature():
    words, scores = np.array([0, 0, 2]), np.array([1, 1 - np.log(3), -500], np.float32)
    assert softmax_by_word(words, scores, 1) == pytest.approx([0.75, 0.25, 1])
    assert softmax_by_word(words, scores, 1e-6) == pytest.approx([1, 0, 1])


def test_the_other_direction_follows_bayes_rule_and_copies_a_word_that_nothing_produces():
    lexicon = {"chat": {"cat": 1.0}, "minou": {"cat": 0.5, "minou": 0.5}}
    result = inverted(lexicon, units(chat=74, minou=50), units(cat=50, zorg=5), candidates=8)
    assert result == {"cat": pytest.approx({"chat": 0.74, "minou": 0.25}), "zorg": {"zorg": 1}}


def order_between(source_pattern, target_pattern):
    """Learn from two texts with the same words in other orders, and reorder a line of the source."""
    vocabulary, random = Vocabulary(), np.random.default_rng(0)

    def text(pattern, case):
        def word(kind):
            return case(kind + "".join(random.choice(list("abcd"), 2))) if kind in "njv" else case(kind)

        return vocabulary.encode([word(kind) for kind in pattern.split()] for _ in range(2000))

    source, target = text(source_pattern, str.upper), text(target_pattern, str.lower)
    used = np.unique(source.values).tolist()
    translations = vocabulary.ids([vocabulary.spellings()[word].lower() for word in used])
    choices = Choices.of((f, {e: 1.0}) for f, e in zip(used, translations, strict=True))
    order = learn_word_order(choices, source, target, vocabulary.spellings())
    [line] = vocabulary.decode(reordered(source[:1], order, vocabulary.spellings()))
    assert line == order(vocabulary.decode(source[:1])[0])
    return " ".join(word[0].lower() for word in line)


def test_postpositions_become_prepositions_and_their_phrases_change_places():
    assert order_between("n of , n of j in .", "of n , in j of n .") == "o n , i j o n ."


def test_a_text_that_has_the_targets_order_is_left_alone():
    assert order_between("the j n v the n .", "the j n v the n .") == "t j n v t n ."
