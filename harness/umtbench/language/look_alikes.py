"""Letters that look the same or nearly so, and that Unicode normalisation keeps apart."""

import unicodedata
from functools import cache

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
    known = _WORD.findall(context)
    by_shape = {_shape(word): word for word in known}
    pairs = set()
    for word in set(_WORD.findall(line)).difference(known):
        if other := by_shape.get(_shape(word)):
            pairs |= {(ours, theirs) for ours, theirs in zip(word, other, strict=True) if ours != theirs}
    return pairs


def _shape(word: str) -> str:
    return word if word.isascii() else "".join(map(_shape_of_letter, word))


@cache
def _shape_of_letter(letter: str) -> str:
    """NFKC joins the full-width forms of letters, and the presentation forms of Arabic."""
    plain = unicodedata.normalize("NFKC", letter)
    plain = plain if len(plain) == 1 else letter
    return _FIRST_OF_GROUP.get(plain, plain)
