"""Telling sentences from the headings, formulas and lists of names that a corpus also holds."""

from itertools import combinations

import regex

from umtbench.sources.interface import TextRow

MIN_WORDS = 5
MIN_LETTER_SHARE = 0.85
MAX_SHARED_WORDS = 0.15

_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*")
_LETTERS = regex.compile(r"[\p{L}\p{M}\u200c\u200d\u0f0b]+")  # U+0F0B ends each Tibetan syllable.
# Pieces that are about as long as the words of scripts without spaces. A segmenter's words would change
# with the version of its dictionary, and so would the held-out sets.
_PIECE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{1,5}")
# (?r) makes a match start at the end of the line.
_SENTENCE_END = regex.compile(r"(?r)[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\"'\s]*$")


def is_prose(row: TextRow) -> bool:
    """True for sentences that are mostly words, and of which most has to be translated.

    One side is enough for the length and the final mark, since some scripts have no spaces or no such mark.
    If no side has spaces, pieces of a fixed length count as words.
    """
    if not any(map(_SENTENCE_END.match, row)):
        return False
    lines = [_PIECE.sub(r" \g<0> ", line) for line in row] if all(map(_is_unspaced, row)) else row
    sides = [_WORD.findall(line) for line in lines]
    return (
        max(map(len, sides)) >= MIN_WORDS
        and all(_shared(*pair) <= MAX_SHARED_WORDS for pair in combinations(sides, 2))
        and all(_count_letters(line) >= MIN_LETTER_SHARE * len("".join(line.split())) for line in row)
    )


def _is_unspaced(line: str) -> bool:
    return not line.isascii() and 2 * len("".join(_PIECE.findall(line))) > _count_letters(line)


def _count_letters(line: str) -> int:
    return len("".join(_LETTERS.findall(line)))


def _shared(first: list[str], second: list[str]) -> float:
    """The share of the longer side's words that the other side has too."""
    shorter, longer = sorted((first, second), key=len)
    known = set(shorter)
    return sum(map(known.__contains__, longer)) / max(1, len(longer))
