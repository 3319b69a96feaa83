"""Bilingual lexicon induction (BLI): precision at 1 over a whole dictionary."""

import unicodedata
from collections.abc import Mapping, Sequence

from pydantic import BaseModel, ConfigDict

from umtbench.common.errors import InputError

UNKNOWN, WRONG, RIGHT = range(3)


class LexiconScore(BaseModel):
    """Percentages of the dictionary's distinct source words: those answered rightly, and at all."""

    model_config = ConfigDict(frozen=True)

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
    """UNKNOWN, WRONG or RIGHT for each word."""
    folded = ((_fold(answers.get(word, "")), map(_fold, accepted)) for word, accepted in dictionary.items())
    return [(RIGHT if answer in accepted else WRONG) if answer else UNKNOWN for answer, accepted in folded]


def score_marks(marks: Sequence[int]) -> LexiconScore:
    known = len(marks) - marks.count(UNKNOWN)
    return LexiconScore(bli=100 * marks.count(RIGHT) / len(marks), coverage=100 * known / len(marks))


def _fold(word: str) -> str:
    # Not casefold(), which would accept "Masse" for "Maße".
    return unicodedata.normalize("NFC", " ".join(word.split()).lower())
