"""Rules for all formats: how a line is cleaned, and when a string counts as translated."""

import re
import unicodedata
from functools import cache

import regex

from umtbench.language.writing_systems import letter_patterns

# ZWNJ and ZWJ spell words in Sinhala and Devanagari, but mean nothing at the start of one.
_INVISIBLE = regex.compile(r"[^\P{Cc}\s]|[^\P{Cf}\u200c\u200d]|[\p{Co}\ufffd]|(?<!\S)[\u200c\u200d]+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_REPLACED_OR_CONTROL = re.compile(
    r"[\ufffd\x1c-\x1f]"
)  # The first is printable, and `split` drops the others.

_CHINESE_AND_JAPANESE = ("Hans", "Hant", "Jpan")
# Their letters and their own punctuation. Full-width Latin letters and digits are not among them.
_WIDE = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\u30fb\u30fc\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f]"
)
_SPACE_INSIDE = regex.compile(rf"(?<={_WIDE}) (?={_WIDE})")

_MIN_WORDS = 8  # A shorter translation is dropped only if all its words are in the English.
_MAX_ENGLISH_SHARE = 0.8  # A longer one is dropped if this share of its words is in the English.


def one_line(text: str) -> str:
    """`text` in NFC with single spaces, and without control or invisible characters."""
    # Printable text has none of the invisible characters, and that test is much quicker than the search.
    if not "".join(text.split()).isprintable() or _REPLACED_OR_CONTROL.search(text):
        text = _INVISIBLE.sub("", text)
    text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())


def without_inner_spaces(line: str, script: str) -> str:
    """Remove the spaces that markup and line breaks leave between Chinese or Japanese characters."""
    return _SPACE_INSIDE.sub("", line) if script in _CHINESE_AND_JAPANESE else line


@cache
def script_pattern(script: str) -> regex.Pattern[str]:
    """A pattern for the letters of a script, given by its Unicode name or its ISO 15924 code."""
    try:
        return regex.compile(rf"\p{{Script={script}}}")
    except regex.error:
        if script in letter_patterns():  # Such as Jpan, which is three of Unicode's scripts.
            return letter_patterns()[script]
        raise


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None


def is_translated(english: str, translation: str, script: str) -> bool:
    """False if a side has no words, or if the translation is the English, or an old version of it."""
    original = set(_WORD.findall(english.lower()))
    if not original or not script_pattern(script).search(translation):
        return False
    words = _WORD.findall(translation.lower())
    shared = sum(map(original.__contains__, words))
    if len(words) < _MIN_WORDS:
        return shared < len(words)
    return shared < _MAX_ENGLISH_SHARE * len(words)
