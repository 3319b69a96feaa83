"""Everything between a user's lines and a model's ids, for one language pair."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from umtkit.ragged import Ragged
from umtkit.text.detokenizer import Detokenizer
from umtkit.text.tokenizer import Tokenizer
from umtkit.text.truecaser import Truecaser, recase
from umtkit.vocabulary import Vocabulary

_SPACING_SAMPLE = 10_000  # lines; a language's spacing habits show long before that


@dataclass(frozen=True)
class Language:
    """One language's tokeniser and casing. With no truecaser, text is lowercased."""

    tokenizer: Tokenizer
    truecaser: Truecaser | None

    @staticmethod
    def learn(code: str, lines: Sequence[str], lowercase: bool) -> tuple["Language", list[list[str]]]:
        """The language, and the tokens of the lines that it was learned from."""
        tokenizer = Tokenizer.for_language(code)
        # One string for each word, not for each token, of which a large corpus has too many.
        sentences = [list(map(sys.intern, tokenizer(line))) for line in lines]
        language = Language(tokenizer, None if lowercase else Truecaser.learn(sentences))
        return language, [language.normalise_case(tokens) for tokens in sentences]

    def normalise_case(self, tokens: Sequence[str]) -> list[str]:
        return self.truecaser(tokens) if self.truecaser else [token.lower() for token in tokens]

    def tokenize(self, line: str) -> list[str]:
        return self.normalise_case(self.tokenizer(line))

    def learn_detokenizer(self, lines: Sequence[str]) -> Detokenizer:
        return Detokenizer.learn(map(self.tokenizer.split, lines[:: len(lines) // _SPACING_SAMPLE + 1]))


@dataclass(frozen=True)
class TextPipeline:
    source: Language
    detokenizer: Detokenizer
    vocabulary: Vocabulary

    def encode(self, lines: Sequence[str]) -> Ragged:
        """Source lines as ids. New words join the vocabulary, so that they can be copied."""
        return self.vocabulary.encode(map(self.source.tokenize, lines))

    def restore(self, translations: Ragged, lines: Sequence[str]) -> list[str]:
        """The translations of these source lines as cased, detokenised text."""
        restored = []
        for tokens, line in zip(self.vocabulary.decode(translations), lines, strict=True):
            source = self.source.tokenizer.split(line)
            restored.append(self.detokenizer(recase(tokens, [token for _, token in source]), source))
        return restored

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self.source), "gaps": self.detokenizer.gaps, "words": self.vocabulary.words()}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "TextPipeline":
        truecaser = stored["truecaser"] and Truecaser(**stored["truecaser"])
        source = Language(Tokenizer(**stored["tokenizer"]), truecaser)
        return TextPipeline(source, Detokenizer(stored["gaps"]), Vocabulary(stored["words"]))
