"""Moses-style tokenising that keeps every script's words whole and escapes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from umtkit.text.segmenter import UNSPACED_LETTER, UNSPACED_RUN, ZERO_WIDTH_SPACE, is_unspaced, segment

# Marks and format characters (the joiners of Sinhala and Persian) are part of a word.
WORD_CHARACTER = r"[\p{L}\p{M}\p{N}\p{Cf}_]"
_SPACE = r"\s\x1c-\x1f"  # the same characters as in `str.split`
_ELIDING = ("ca", "fr", "ga", "it")  # These keep an apostrophe with the word before it, as in l'eau.


@dataclass(frozen=True)
class Tokenizer:
    """Splits off punctuation, but not inside `3,000.5`, `e-mail` or `a.txt`, nor from an abbreviation."""

    language: str
    abbreviations: Sequence[str] = ()
    number_abbreviations: Sequence[str] = ()  # only before a number, as in "No. 5"
    segments: bool = False  # whether it finds the words of scripts that are written without spaces

    @staticmethod
    def for_language(code: str, segments: bool = False) -> "Tokenizer":
        """A tokeniser with Moses' non-breaking prefixes for the language, or else for English."""
        # Only training needs sacremoses, which is slow to import.
        from sacremoses.corpus import NonbreakingPrefixes

        language = regex.split("[-_]", code.lower())[0]
        entries = [entry.split() for entry in NonbreakingPrefixes().words(language)]
        return Tokenizer(
            language,
            [word for word, *marks in entries if "#NUMERIC_ONLY#" not in marks],
            [word for word, *marks in entries if "#NUMERIC_ONLY#" in marks],
            segments,
        )

    def split(self, line: str) -> list[tuple[str, str]]:
        """Each token with the white space before it."""
        tokens: list[tuple[str, str]] = self._pattern.findall(line.strip())
        if not self.segments:
            return tokens
        return [
            ("" if position else gap, word)
            for gap, token in tokens
            for position, word in enumerate(segment(token) if is_unspaced(token) else [token])
        ]

    def __call__(self, line: str) -> list[str]:
        return [token for _, token in self.split(line)]

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        space, character, run = _SPACE, WORD_CHARACTER, ""
        if self.segments:
            space += ZERO_WIDTH_SPACE
            character = rf"(?:(?!{UNSPACED_LETTER}|{ZERO_WIDTH_SPACE}){WORD_CHARACTER})"
            run = f"{UNSPACED_RUN}|"
        abbreviation = (
            rf"(?=\w{{1,12}}\.)(?:(?:\L<always>|(?:\p{{L}}\.){{1,6}}\p{{L}})\.(?=[{space},])"
            rf"|\L<numbers>\.(?=[{space}]\d))"
        )
        word = rf"{character}+(?:(?:[-.]|(?<=\d),(?=\d)){character}+)*"
        if self.language == "en":
            word = rf"(?<=[\p{{L}}\d])['’](?=\p{{L}}){character}+|{word}"
        elif self.language in _ELIDING:
            word = rf"{word}(?:(?<=\p{{L}})['’](?=\p{{L}}))?"
        return regex.compile(
            rf"([{space}]*)({run}{abbreviation}|{word}|\.{{2,}}|-{{2,}}|[^{space}]\p{{M}}*)",
            always=[*self.abbreviations, " "],  # an empty list would match everywhere
            numbers=[*self.number_abbreviations, " "],
        )
