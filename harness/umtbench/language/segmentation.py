"""The scripts that are written without spaces between words, and their words."""

import re
from collections.abc import Iterable

import regex

UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")

# The sign that lengthens a Japanese vowel belongs to no one script.
_RUN = regex.compile(rf"{UNSPACED.pattern}(?:{UNSPACED.pattern}|[ー\p{{M}}\u200c\u200d])*")
# These ranges hold all of those scripts. Most text has none of them, which this finds much sooner.
_MAY_BE_UNSPACED = re.compile("[\u0e00-\u1dff\u2e80-\U0010ffff]")
_MAX_WORD_LENGTH = 6  # letters of such scripts for each space
_MIN_SHARE = 0.25  # of a text's characters


def is_unsegmented(lines: Iterable[str]) -> bool:
    """True if splitting the text at spaces would give whole clauses."""
    text = " ".join(lines)
    return _count_unspaced(text) > _MAX_WORD_LENGTH * len(text.split())


def segmented(text: str) -> str:
    """Put spaces around the words of such scripts, as ICU's dictionaries find them."""
    return _RUN.sub(_with_spaces, text) if _may_be_unspaced(text) else text


def is_in_unspaced_script(text: str) -> bool:
    """False for text in another script that quotes a few words of such a one."""
    return _count_unspaced(text) > _MIN_SHARE * len(text)


def _count_unspaced(text: str) -> int:
    return len(UNSPACED.findall(text)) if _may_be_unspaced(text) else 0


def _may_be_unspaced(text: str) -> bool:
    return not text.isascii() and _MAY_BE_UNSPACED.search(text) is not None


def _with_spaces(run: regex.Match[str]) -> str:
    from icu4py.breakers import WordBreaker

    return f" {' '.join(WordBreaker(run[0], ''))} "
