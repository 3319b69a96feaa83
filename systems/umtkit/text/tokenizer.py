"""Moses-style tokenising that keeps every script's words whole and escapes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

# Marks and format characters (the joiners of Sinhala and Persian) are part of a word.
WORD_CHARACTER = r"[\p{L}\p{M}\p{N}\p{Cf}_]"
_WORD = rf"{WORD_CHARACTER}+(?:(?:[-.]|(?<=\d),(?=\d)){WORD_CHARACTER}+)*"
_SPACE = r"\s\x1c-\x1f"  # the same characters as in `str.split`
_ELIDING = ("ca", "fr", "ga", "it")  # These keep an apostrophe with the word before it, as in l'eau.


@dataclass(frozen=True)
class Tokenizer:
    """Splits off punctuation, but not inside `3,000.5`, `e-mail` or `a.txt`, nor from an abbreviation."""

    language: str
    abbreviations: Sequence[str] = ()
    number_abbreviations: Sequence[str] = ()  # only before a number, as in "No. 5"

    @staticmethod
    def for_language(code: str) -> "Tokenizer":
        """A tokeniser with Moses' non-breaking prefixes for the language, or else for English."""
        # Only training needs sacremoses, which is slow to import.
        from sacremoses.corpus import NonbreakingPrefixes

        language = regex.split("[-_]", code.lower())[0]
        entries = [entry.split() for entry in NonbreakingPrefixes().words(language)]
        return Tokenizer(
            language,
            [word for word, *marks in entries if "#NUMERIC_ONLY#" not in marks],
            [word for word, *marks in entries if "#NUMERIC_ONLY#" in marks],
        )

    def split(self, line: str) -> list[tuple[str, str]]:
        """Each token with the white space before it."""
        return self._pattern.findall(line.strip())

    def __call__(self, line: str) -> list[str]:
        return [token for _, token in self.split(line)]

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        abbreviation = (
            rf"(?=\w{{1,12}}\.)(?:(?:\L<always>|(?:\p{{L}}\.){{1,6}}\p{{L}})\.(?=[{_SPACE},])"
            rf"|\L<numbers>\.(?=[{_SPACE}]\d))"
        )
        if self.language == "en":
            word = rf"(?<=[\p{{L}}\d])['’]\p{{L}}{WORD_CHARACTER}*|{_WORD}"
        elif self.language in _ELIDING:
            word = rf"{_WORD}(?:(?<=\p{{L}})['’](?=\p{{L}}))?"
        else:
            word = _WORD
        return regex.compile(
            rf"([{_SPACE}]*)({abbreviation}|{word}|\.{{2,}}|-{{2,}}|[^{_SPACE}]\p{{M}}*)",
            always=[*self.abbreviations, " "],  # an empty list would match everywhere
            numbers=[*self.number_abbreviations, " "],
        )
