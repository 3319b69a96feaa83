"""Bilingual lexicon induction (BLI): precision at 1 over a whole dictionary."""

from collections.abc import Mapping, Sequence
from itertools import chain

from pydantic import BaseModel

from umtbench.common.errors import InputError
from umtbench.language.casing import casing_language, same_but_for_case
from umtbench.language.normalization import normalized

UNKNOWN, WRONG, RIGHT = range(3)


class LexiconScore(BaseModel, frozen=True):
    """The percentages of the dictionary's source words that have a correct answer, and any answer."""

    bli: float
    coverage: float


def score_lexicon(
    dictionary: Mapping[str, Sequence[str]], answers: Mapping[str, str], language: str | None = None
) -> LexiconScore:
    """Score a system's first translation of each source word, keyed as the dictionary spells it.

    A blank or missing answer is an unknown word and counts as wrong: leaving such words out, as MUSE and
    VecMap do, would reward a small vocabulary. Systems truecase, so case is ignored, by the rules of
    the target `language`.
    """
    if not dictionary:
        raise InputError("the dictionary is empty, so no lexicon can be scored against it")
    return score_marks(mark_answers(dictionary, answers, language))


def mark_answers(
    dictionary: Mapping[str, Sequence[str]], answers: Mapping[str, str], language: str | None = None
) -> list[int]:
    """Mark each word as UNKNOWN, WRONG or RIGHT."""
    marks, language = [], casing_language(language, chain.from_iterable(dictionary.values()))
    for word, accepted in dictionary.items():
        if answer := _normalize(answers.get(word, "")):
            is_right = any(same_but_for_case(answer, _normalize(other), language) for other in accepted)
            marks.append(RIGHT if is_right else WRONG)
        else:
            marks.append(UNKNOWN)
    return marks


def score_marks(marks: Sequence[int]) -> LexiconScore:
    known = len(marks) - marks.count(UNKNOWN)
    return LexiconScore(bli=100 * marks.count(RIGHT) / len(marks), coverage=100 * known / len(marks))


def _normalize(word: str) -> str:
    return " ".join(normalized(word).split())
