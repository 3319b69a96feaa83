import pytest

from umtbench.common.errors import InputError
from umtbench.scoring import score_lexicon

DICTIONARY = {"chat": ("cat",), "chien": ("dog", "hound"), "été": ("Summer",), "bistro": ("café",)}


@pytest.mark.parametrize(
    ("answers", "bli", "coverage"),
    [
        ({"chat": "cat"}, 25, 25),
        ({"chat": "cat", "chien": "", "été": " ", "bistro": "bar"}, 25, 50),
        ({"chien": "hound"}, 25, 25),
        ({"chat": "Cat ", "été": "summer", "bistro": "cafe\u0301"}, 75, 75),
        ({"chat": "the cat", "oiseau": "bird"}, 0, 25),
        ({}, 0, 0),
    ],
)
def test_shares_are_of_all_source_words(answers, bli, coverage):
    scored = score_lexicon(DICTIONARY, answers)
    assert (scored.bli, scored.coverage) == (bli, coverage)


def test_an_empty_dictionary_is_refused():
    with pytest.raises(InputError, match="dictionary is empty"):
        score_lexicon({}, {"chat": "cat"})


@pytest.mark.parametrize(
    ("language", "translation", "answer", "is_right"),
    [
        ("tr", "internet", "İnternet", True),
        ("tur_Latn", "ışık", "IŞIK", True),
        ("az", "i\u0307zmir", "İzmir", True),
        ("tr", "ılık", "ilik", False),
        ("tr", "ilik", "ILIK", False),
        (None, "ışık", "Işık", True),
        ("en", "island", "Island", True),
        ("de", "Maße", "Masse", False),
        ("de", "Straße", "STRASSE", True),
        ("el", "οδός", "ΟΔΟΣ", True),
        ("el", "πότε", "ποτέ", False),
        ("ar", "\u200fقطة", "قطة\u200e", True),
    ],
)
def test_case_is_folded_by_the_rules_of_the_language(language, translation, answer, is_right):
    assert score_lexicon({"word": [translation]}, {"word": answer}, language).bli == 100 * is_right
