"""Language codes as people write them, such as de, deu, ger, deu_Latn and de-AT, and languages' names."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from babel.core import Locale, UnknownLocaleError, get_global

_CODE = re.compile(r"[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|[0-9]{3}))?")


def subtags(code: str) -> list[str]:
    """The parts of a code in lower case, the language first."""
    return re.split("[-_.@]", code.strip().lower())


def base_language(code: str) -> str:
    """CLDR's code for the language, without a script or a region. An unknown code stays as it is."""
    language = subtags(code)[0]
    return subtags(get_global("language_aliases").get(language, language))[0]


def split_pair(code: str) -> tuple[str, str] | None:
    """The two languages of a pair such as en-de. None for a language with its region, as pt-br or fr-CA."""
    first, _, second = code.partition("-")
    likely = get_global("likely_subtags")
    is_usual_region = f"{first}_{second.upper()}" in likely or likely.get(first, "").endswith(
        f"_{second.upper()}"
    )
    are_codes = all(_CODE.fullmatch(part) and language_named(part) for part in (first, second))
    return (first, second) if are_codes and not is_usual_region else None


def language_named(text: str, languages: Sequence[str] = ()) -> str | None:
    """The language of which `text` is the code or the English name. None if there is none.

    A name may also be in one of `languages`, as Français and anglais are for French and English.
    """
    text = " ".join(unicodedata.normalize("NFC", text).lower().split())
    if _CODE.fullmatch(text):
        language = base_language(text)
        if language in _names("en").values() or language in map(base_language, languages):
            return language
    for code in ("en", *map(base_language, languages)):
        if text in _names(code):
            return _names(code)[text]
    return None


@cache
def _names(language: str) -> dict[str, str]:
    """The code for each name that `language` has for a language."""
    try:
        names = Locale.parse(language).languages
    except (UnknownLocaleError, ValueError):
        return {}
    return {name.lower(): base_language(code) for code, name in names.items()}
