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
