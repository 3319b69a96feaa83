"""Bilingual lexicon induction (BLI): precision at 1 over a whole dictionary."""

import unicodedata
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from umtbench.common.errors import InputError

UNKNOWN, WRONG, RIGHT = range(3)


class LexiconScore(BaseModel, frozen=True):
    """The percentages of the dictionary's source words that have a correct answer, and any answer."""

    bli: float
    coverage: float


def score_lexicon(dictionary: Mapping[str, Sequence[str]], answers: Mapping[str, str]) -> LexiconScore:
    """Score a system's first translation of each source word, keyed as the dictionary spells it.

    A blank or missing answer is an unknown word and counts as wrong: leaving such words out, as MUSE and
    VecMap do, would reward a small vocabulary. Case is ignored, because systems truecase.
    """
    if not dictionary:
        raise InputError("the dictionary is empty, so no lexicon can be scored against it")
    return score_marks(mark_answers(dictionary, answers))


def mark_answers(dictionary: Mapping[str, Sequence[str]], answers: Mapping[str, str]) -> list[int]:
    """Mark each word as UNKNOWN, WRONG or RIGHT."""
    marks = []
    for word, accepted in dictionary.items():
        if answer := _normalize(answers.get(word, "")):
            marks.append(RIGHT if answer in map(_normalize, accepted) else WRONG)
        else:
            marks.append(UNKNOWN)
    return marks


def score_marks(marks: Sequence[int]) -> LexiconScore:
    known = len(marks) - marks.count(UNKNOWN)
    return LexiconScore(bli=100 * marks.count(RIGHT) / len(marks), coverage=100 * known / len(marks))


def _normalize(word: str) -> str:
    # Not casefold(), which would accept "Masse" for "Maße".
    return unicodedata.normalize("NFC", " ".join(word.split()).lower())
