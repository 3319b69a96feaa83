import random
from itertools import product

import pytest

from umtbench.language.dictionary import extract_dictionary, words

PAIR = ("fr", "en")
KEY = {
    "".join(letters): "".join(letters).translate(str.maketrans("abcde", "клмно"))
    for letters in product("abcde", repeat=3)
}


def ciphered_pairs():
    rng = random.Random(1)
    lines = [rng.sample(list(KEY), 6) for _ in range(400)]
    return [(" ".join(line).title(), " ".join(KEY[word] for word in reversed(line))) for line in lines]


def numbered(source, target, count):
    return [(f"{source} {number}", f"{target} {number}") for number in range(count)]


def entries(pairs, languages=PAIR, **options):
    test, dev = extract_dictionary(pairs, languages, **options)
    return test | dev


def test_the_key_of_a_cipher_is_recovered_and_split():
    test, dev = extract_dictionary(ciphered_pairs(), PAIR)
    assert test | dev == {word: (cipher,) for word, cipher in KEY.items()}
    assert not test.keys() & dev.keys()
    assert 0.1 < len(dev) / len(KEY) < 0.3


def test_order_and_repeats_change_nothing():
    pairs = ciphered_pairs()
    again = extract_dictionary(pairs[::-1], PAIR, limit=40)
    assert [list(part) for part in again] == [
        list(part) for part in extract_dictionary(pairs, PAIR, limit=40)
    ]


def test_a_word_stays_in_test_or_dev_at_any_limit():
    test, dev = extract_dictionary(ciphered_pairs(), PAIR)
    fewer_test, fewer_dev = extract_dictionary(ciphered_pairs(), PAIR, limit=40)
    assert len(fewer_test) + len(fewer_dev) == 40
    assert fewer_test.keys() < test.keys() and fewer_dev.keys() < dev.keys()


def test_the_limit_keeps_the_most_frequent():
    pairs = numbered("chat", "cat", 5) + numbered("loup", "wolf", 9) + numbered("taxi", "taxi", 20)
    assert entries(pairs, limit=1) == {"loup": ("wolf",)}


@pytest.mark.parametrize(
    "pairs",
    [
        pytest.param([], id="no text"),
        pytest.param(numbered("chat", "cat", 3), id="rare"),
        pytest.param(numbered("Taxi", "taxi", 9), id="identical"),
        pytest.param(numbered("glace", "ice cream", 9), id="tied"),
        pytest.param(numbered("chat", "the", 4) + numbered("", "the", 40), id="weak"),
        pytest.param(numbered("taxi", "taxi", 9) + numbered("voiture", "taxi", 5), id="not mutual"),
    ],
)
def test_doubtful_pairs_are_left_out(pairs):
    assert entries(pairs) == {}


def test_marks_and_joiners_stay_in_their_words():
    sinhala, nepali = "\u0dc1\u0dca\u200d\u0dbb\u0dd3", "\u0928\u092e\u0938\u094d\u0924\u0947"
    assert entries(numbered(f"{sinhala}.", f"{nepali}।", 5)) == {sinhala: (nepali,)}


def test_fragments_and_identifiers_are_not_words():
    assert words("L’image d'arrière-plan, don't: A1 file_name 42 (Fin)") == ["image", "arrière-plan", "fin"]


def test_words_are_lowercased_by_the_rules_of_their_language():
    pairs = numbered("Light", "Işık", 5) + numbered("Internet", "İlk", 5)
    assert entries(pairs, ("en", "tr")) == {"light": ("ışık",), "internet": ("ilk",)}


def test_text_without_spaces_has_words():
    assert words("我们喜欢音乐，和Python。") == ["我们", "喜欢", "音乐", "和", "python"]
    assert words("ฉันชอบดนตรี") == ["ฉัน", "ชอบ", "ดนตรี"]
