"""The scripts that are written without spaces between words, and their words."""

from collections.abc import Iterable

import regex

UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")

# The sign that lengthens a Japanese vowel belongs to no one script.
_RUN = regex.compile(rf"{UNSPACED.pattern}(?:{UNSPACED.pattern}|[ー\p{{M}}\u200c\u200d])*")
_MAX_WORD_LENGTH = 6  # letters of such scripts for each space
_MIN_SHARE = 0.25  # of a text's characters


def is_unsegmented(lines: Iterable[str]) -> bool:
    """True if splitting the text at spaces would give whole clauses."""
    text = " ".join(lines)
    return len(UNSPACED.findall(text)) > _MAX_WORD_LENGTH * len(text.split())


def segmented(text: str) -> str:
    """Put spaces around the words of such scripts, as ICU's dictionaries find them."""
    return text if text.isascii() else _RUN.sub(_with_spaces, text)


def is_in_unspaced_script(text: str) -> bool:
    """False for text in another script that quotes a few words of such a one."""
    return not text.isascii() and len(UNSPACED.findall(text)) > _MIN_SHARE * len(text)


def _with_spaces(run: regex.Match[str]) -> str:
    from icu4py.breakers import WordBreaker

    return f" {' '.join(WordBreaker(run[0], ''))} "
