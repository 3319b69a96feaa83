import pytest
from tests.toolkit.defaults import defaults

from umtkit.neural.settings import SubwordSettings
from umtkit.neural.subwords import LONGEST, UNKNOWN, learn_subwords
from umtkit.vocabulary import Vocabulary

pytestmark = pytest.mark.neural

AWKWARD = [
    "|||",
    "<unk>",
    "<s>",
    "</s>",
    "<pad>",
    "<0x41>",
    "x\u00a0y",
    "\u0dc1\u0dca\u200d\u0dbb\u0dd3",
    "ﬁ²",
]


@pytest.mark.parametrize("seen", [True, False])
def test_any_token_survives_and_no_piece_is_blank_or_too_long(seen):
    words = Vocabulary()
    training = [words.encode([["le", "chat"], AWKWARD if seen else []]), words.encode([["the", "cat"]] * 5)]
    subwords = learn_subwords(training, words, defaults(SubwordSettings))
    lines, pieces = [AWKWARD, [], ["chat", "cat"] * 1000], []

    def copy(rows):
        pieces.append(rows)
        return rows

    text = subwords.translate(words.encode(lines), words, copy)
    assert words.decode(text) == lines
    assert 0 < pieces[0].lengths.min() < pieces[0].lengths.max() == LONGEST
    assert UNKNOWN not in pieces[0].values


def test_the_smaller_language_is_repeated_to_get_its_share_of_merges():
    words = Vocabulary()
    small, large = words.encode([["ab", "ab"]]), words.encode([["xy"]] * 50)
    subwords = learn_subwords([small, large], words, defaults(SubwordSettings, merges=2))
    assert subwords.encode(words.encode([["ab"], ["xy"]]), words).lengths.tolist() == [1, 3]
