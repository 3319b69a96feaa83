"""Letters that look the same or nearly so, and that Unicode normalisation keeps apart."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain

import regex

_GROUPS = [
    # Romanian's comma below, and the cedilla of older fonts.
    *("șş", "ȘŞ", "țţ", "ȚŢ"),
    # Stand-ins for letters that an encoding lacked, in Turkish, Hungarian, Croatian and others.
    *("ğǧ", "őõ", "űû", "ĐÐƉ", "đð", "ßβ", "əǝә", "ɛεԑ", "ʻʼ"),
    # The Persian, Urdu and Arabic forms of yeh, kaf and heh.
    *("یيى", "کك", "هہھ"),
    # Latin letters with their Cyrillic and Greek doubles.
    *("aа", "cс", "eе", "iі", "jј", "oоο", "pр", "sѕ", "xх", "yу", "ëё", "ïї"),
    *("AАΑ", "BВΒ", "CС", "EЕΕ", "HНΗ", "IІΙӀ", "KКΚ", "MМΜ", "OОΟ", "PРΡ", "TТΤ", "XХΧ"),
]
_FIRST_OF_GROUP = {letter: group[0] for group in _GROUPS for letter in group}
_WORD = regex.compile(r"[\p{L}\p{M}\p{Nd}]{2,}")


def confused_letters(line: str, context: str) -> set[tuple[str, str]]:
    """Each letter of `line` whose look-alike would make its word one of `context`, with that look-alike."""
    if line.isascii() and context.isascii():
        return set()
    known, by_shape = _words_and_shapes(context)
    pairs = set()
    for word in set(_words(line)) - known:
        if other := by_shape.get(_shape(word)):
            pairs |= {(ours, theirs) for ours, theirs in zip(word, other, strict=True) if ours != theirs}
    return pairs


@lru_cache(maxsize=2**12)  # Every output on a test has the same contexts.
def _words_and_shapes(context: str) -> tuple[frozenset[str], dict[str, str]]:
    words = list(_words(context))
    return frozenset(words), {_shape(word): word for word in words}


def _words(line: str) -> Iterator[str]:
    return chain.from_iterable(map(_chunk_words, line.split()))


@lru_cache(maxsize=2**16)
def _chunk_words(chunk: str) -> list[str]:
    return _WORD.findall(chunk)


@lru_cache(maxsize=2**16)
def _shape(word: str) -> str:
    return word if word.isascii() else "".join(map(_shape_of_letter, word))


@cache
def _shape_of_letter(letter: str) -> str:
    """NFKC joins the full-width forms of letters, and the presentation forms of Arabic."""
    plain = unicodedata.normalize("NFKC", letter)
    plain = plain if len(plain) == 1 else letter
    return _FIRST_OF_GROUP.get(plain, plain)
