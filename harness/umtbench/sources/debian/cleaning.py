"""Rules for all formats: how a line is cleaned, and when a string counts as translated."""

import re
import unicodedata

import regex

# ZWNJ and ZWJ spell words in Sinhala and Devanagari, but mean nothing at the start of one.
_INVISIBLE = regex.compile(r"[^\P{Cc}\s]|[^\P{Cf}\u200c\u200d]|[\p{Co}\ufffd]|(?<!\S)[\u200c\u200d]+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_PLAIN = re.compile(r"[ -~\n\t]*")

_MIN_WORDS = 8  # A shorter translation is dropped only if all its words are in the English.
_MAX_ENGLISH_SHARE = 0.8  # A longer one is dropped if this share of its words is in the English.


def one_line(text: str) -> str:
    """`text` in NFC with single spaces, and without control or invisible characters."""
    if not _PLAIN.fullmatch(text):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None


def is_translated(english: str, translation: str, script: str) -> bool:
    """False if a side has no words, or if the translation is the English, or an old version of it."""
    original = set(_WORD.findall(english.lower()))
    if not original or not regex.search(rf"\p{{Script={script}}}", translation):
        return False
    words = _WORD.findall(translation.lower())
    shared = sum(word in original for word in words)
    if len(words) < _MIN_WORDS:
        return shared < len(words)
    return shared < _MAX_ENGLISH_SHARE * len(words)
