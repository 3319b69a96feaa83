"""Changing a word's case by its language's rules, as in Unicode's SpecialCasing.txt and CLDR."""

from dataclasses import dataclass
from unicodedata import normalize

import regex
from babel.core import get_global

_TURKIC = ("az", "crh", "gag", "tr")  # These pair I with ı, and İ with i.
_WITH_OWN_RULES = (*_TURKIC, "el", "lt", "nl")
_DOT = "\u0307"

# These patterns match decomposed text. A Lithuanian i or j keeps its dot under an accent.
_CAPITAL_UNDER_ACCENT = regex.compile(r"[IJ]\u0328?(?=\p{ccc=Above})")
_KEPT_DOT = regex.compile(r"(?<=[ij]\u0328?)\u0307")
# Greek in capitals has no accents. An accent that kept two vowels apart becomes a diaeresis: ΜΑΪΟΣ.
_ACCENT_BETWEEN_VOWELS = regex.compile(r"(?:(?<=[ΑΕΟΥ])\u0301(Ι)|(?<=[ΑΕΗΟ])\u0301(Υ))(?!\p{M})")
_GREEK_ACCENTS = regex.compile(r"(?<=\p{sc=Greek}\p{M}*)[\u0300\u0301\u0313\u0314\u0342]")
_FIRST_LETTER = regex.compile(r".\p{M}*")


@dataclass(frozen=True)
class Casing:
    """The rules of one language. With no language they are Python's, which include the Greek final sigma."""

    language: str = ""

    @staticmethod
    def for_language(code: str) -> "Casing":
        """The rules for any spelling of a code, such as tr, tur, tur_Latn or tr-TR."""
        language = regex.split("[-_.@]", code.lower())[0]
        language = get_global("language_aliases").get(language, language).partition("_")[0]
        return Casing(language if language in _WITH_OWN_RULES else "")

    def lower(self, word: str) -> str:
        if self.language in _TURKIC:
            return word.replace("İ", "i").replace("I", "ı").lower()
        if self.language == "lt":
            return normalize(
                "NFC", _CAPITAL_UNDER_ACCENT.sub(rf"\g<0>{_DOT}", normalize("NFD", word)).lower()
            )
        return word.lower()

    def upper(self, word: str) -> str:
        if self.language == "el":
            capitals = _ACCENT_BETWEEN_VOWELS.sub("\\1\\2\u0308", normalize("NFD", word.upper()))
            return normalize("NFC", _GREEK_ACCENTS.sub("", capitals))
        return self._composed(self._with_dots_of_capitals(word).upper())

    def capitalise(self, word: str) -> str:
        """Make the first letter a capital, and leave the others as they are."""
        if self.language == "nl" and word.startswith("ij"):
            return "IJ" + word[2:]
        if not (first := _FIRST_LETTER.match(word)):
            return word
        letter = self._with_dots_of_capitals(first[0])
        return self._composed(letter[0].title() + letter[1:]) + word[first.end() :]

    def fold(self, word: str) -> str:
        """The form in which to compare a word that another language's rules may have cased."""
        if self.language in _TURKIC:
            return self.lower(word).replace("ı", "i").replace(f"i{_DOT}", "i")
        return self.lower(word)

    def _with_dots_of_capitals(self, word: str) -> str:
        if self.language in _TURKIC:
            return word.replace("i", "İ")
        return _KEPT_DOT.sub("", normalize("NFD", word)) if self.language == "lt" else word

    def _composed(self, word: str) -> str:
        return normalize("NFC", word) if self.language else word


Casings = tuple[Casing, Casing]  # of the source and of the target

DEFAULT_CASING = Casing()
DEFAULT_CASINGS = (DEFAULT_CASING, DEFAULT_CASING)
