"""Upper and lower case by a language's own rules."""

import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from umtbench.language.codes import base_language
from umtbench.language.writing_systems import usual_script

# In these languages the capital of i is İ, and I is the capital of ı.
_WITH_DOTLESS_I = {"tr", "az", "crh", "gag"}
_MIN_DOTLESS_SHARE = (
    0.1  # Of the number of i. Turkish has about 0.6, and English with Turkish names far less.
)
_GREEK_ACCENT = "\N{COMBINING ACUTE ACCENT}"


@cache
def has_dotless_i(language: str | None) -> bool:
    return language is not None and base_language(language) in _WITH_DOTLESS_I


def casing_language(language: str | None, lines: Iterable[str]) -> str | None:
    """The language whose rules of case apply. If the code does not name one, the text's alphabet decides."""
    if language and usual_script(language):
        return language
    text = "".join(lines)
    return "tr" if text.count("ı") + text.count("İ") > _MIN_DOTLESS_SHARE * text.count("i") else None


def lowercase(text: str, language: str | None) -> str:
    if has_dotless_i(language):
        # Programs that do not know Turkish lowercase İ to an i with a second dot.
        text = text.replace("İ", "i").replace("i\u0307", "i").replace("I", "ı")
    return text.lower()


@lru_cache(maxsize=2**16)  # The stages and seeds of a system give many of the same answers.
def same_but_for_case(first: str, second: str, language: str | None) -> bool:
    """Compare words in NFC. Masse is not Maße, but MASSE is, since capitals can lose a difference."""
    return (
        _folded(first, language) == _folded(second, language)
        or first == _uppercase(second, language)
        or second == _uppercase(first, language)
    )


def _folded(word: str, language: str | None) -> str:
    # Python lowercases İ to an i with a second dot, and Lithuanian keeps one under an accent.
    return unicodedata.normalize("NFC", lowercase(word, language).replace("i\u0307", "i").replace("ς", "σ"))


def _uppercase(word: str, language: str | None) -> str:
    word = (word.replace("i", "İ") if has_dotless_i(language) else word).upper()
    if language and base_language(language) == "el":  # Greek capitals have no accents.
        word = unicodedata.normalize("NFD", word).replace(_GREEK_ACCENT, "")
    return unicodedata.normalize("NFC", word)
