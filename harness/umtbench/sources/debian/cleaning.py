"""Rules for all formats: what a clean line is, and when a string has not been translated."""

import re
import unicodedata

import regex

# ZWNJ and ZWJ spell words in Sinhala and Devanagari, but mean nothing at the start of one.
_INVISIBLE = regex.compile(r"[^\P{Cc}\s]|[^\P{Cf}\u200c\u200d]|[\p{Co}\ufffd]|(?<!\S)[\u200c\u200d]+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_PLAIN = re.compile(r"[ -~\n\t]*")

_LONG_ENOUGH_TO_JUDGE = 8  # words
_LEFT_IN_ENGLISH = 0.8  # share of a translation's words that are the original's


def one_line(text: str) -> str:
    """`text` in NFC with single spaces, and without control or invisible characters."""
    if not _PLAIN.fullmatch(text):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None


def is_translated(english: str, translation: str, script: str) -> bool:
    """False if a side has no words, or if the translation is the English, or an earlier wording of it."""
    original = set(_WORD.findall(english.lower()))
    if not original or not regex.search(rf"\p{{Script={script}}}", translation):
        return False
    words = _WORD.findall(translation.lower())
    shared = sum(word in original for word in words)
    if len(words) < _LONG_ENOUGH_TO_JUDGE:
        return shared < len(words)
    return shared < _LEFT_IN_ENGLISH * len(words)
