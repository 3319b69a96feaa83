import random
from itertools import product

import pytest

from umtbench.common.errors import InputError
from umtbench.common.text import iter_lines
from umtbench.language.dictionary import extract_dictionary, read_dictionary, words

KEY = {
    "".join(letters): "".join(letters).translate(str.maketrans("abcde", "клмно"))
    for letters in product("abcde", repeat=3)
}


def read(tmp_path, text):
    (tmp_path / "words.txt").write_bytes(text.encode())
    return read_dictionary(iter_lines(tmp_path / "words.txt"), tmp_path / "words.txt")


def ciphered_pairs():
    rng = random.Random(1)
    lines = [rng.sample(list(KEY), 6) for _ in range(400)]
    return [(" ".join(line).title(), " ".join(KEY[word] for word in reversed(line))) for line in lines]


def numbered(source, target, count):
    return [(f"{source} {number}", f"{target} {number}") for number in range(count)]


def entries(pairs, **options):
    test, dev = extract_dictionary(pairs, **options)
    return test | dev


@pytest.mark.parametrize(
    "text",
    [
        "chien\tdog\nchat\tcat\nchien\thound\n",
        "chien dog\n\nchat   cat \nchien hound\nchien dog",
        "\ufeffchien\tdog\r\nchat \t cat\t\r\nchien\thound\r\n",
        '"chien"\t"dog"\n"chat"\t"cat"\n"chien"\t"hound"\n',
    ],
)
def test_common_layouts_give_the_same_dictionary(tmp_path, text):
    assert read(tmp_path, text) == {"chien": ("dog", "hound"), "chat": ("cat",)}


def test_with_a_tab_a_side_may_have_spaces(tmp_path):
    assert read(tmp_path, "glace\tice cream\n") == {"glace": ("ice cream",)}


@pytest.mark.parametrize(
    "line", ["chien", "glace ice cream", "chien\tdog\t0.9", "chien,dog", "pomme frite\t"]
)
def test_a_line_that_is_not_one_pair_is_refused(tmp_path, line):
    with pytest.raises(InputError, match=r"words\.txt, line 2: expected a word and one translation"):
        read(tmp_path, f"chat\tcat\n{line}\n")


def test_a_file_without_pairs_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no word pairs"):
        read(tmp_path, "\n")


def test_the_key_of_a_cipher_is_recovered_and_split():
    test, dev = extract_dictionary(ciphered_pairs())
    assert test | dev == {word: (cipher,) for word, cipher in KEY.items()}
    assert not test.keys() & dev.keys()
    assert 0.1 < len(dev) / len(KEY) < 0.3


def test_order_and_repeats_change_nothing():
    pairs = ciphered_pairs()
    again = extract_dictionary(pairs[::-1], limit=40)
    assert [list(part) for part in again] == [list(part) for part in extract_dictionary(pairs, limit=40)]


def test_a_word_stays_in_test_or_dev_at_any_limit():
    test, dev = extract_dictionary(ciphered_pairs())
    fewer_test, fewer_dev = extract_dictionary(ciphered_pairs(), limit=40)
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
