"""Turning a user's lines into a model's ids, and its translations back into lines."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import numpy as np

from umtkit.ragged import Ragged
from umtkit.text.detokenizer import Detokenizer
from umtkit.text.encoding import encode_forms
from umtkit.text.tokenizer import Tokenizer
from umtkit.text.truecaser import Truecaser, first_words, recase
from umtkit.vocabulary import Vocabulary

_SPACING_SAMPLE = 10_000  # lines, which is more than enough to learn a language's spacing


@dataclass(frozen=True)
class LanguageProcessor:
    """One language's tokeniser and casing. With no truecaser, text is lowercased."""

    tokenizer: Tokenizer
    truecaser: Truecaser | None

    @staticmethod
    def learn(
        code: str, lines: Iterable[str], lowercase: bool, vocabulary: Vocabulary
    ) -> tuple["LanguageProcessor", Ragged]:
        """Learn the casing from the lines. Also return the lines as ids."""
        tokenizer, forms = Tokenizer.for_language(code), Vocabulary()
        text = Ragged.joined(encode_forms(lines, tokenizer, forms))
        language = LanguageProcessor(tokenizer, None if lowercase else Truecaser.learn(text, forms))
        return language, language._cased(text, forms, vocabulary)

    def encode(self, lines: Iterable[str], vocabulary: Vocabulary) -> Ragged:
        forms = Vocabulary()
        return self._cased(Ragged.joined(encode_forms(lines, self.tokenizer, forms)), forms, vocabulary)

    def learn_detokenizer(self, lines: Iterable[str], count: int) -> Detokenizer:
        sample = islice(lines, 0, None, count // _SPACING_SAMPLE + 1)
        return Detokenizer.learn(map(self.tokenizer.split, sample))

    def _cased(self, text: Ragged, forms: Vocabulary, vocabulary: Vocabulary) -> Ragged:
        """Truecase or lowercase a text. The input has ids from `forms`, and the output from `vocabulary`."""
        spellings, caser = forms.spellings(), self.truecaser
        ids = np.full(2 * len(forms), -1, np.int32)  # 2f: form f within a sentence; 2f + 1: at its start

        def word(use: int) -> str:
            form, at_start = spellings[use // 2], use % 2
            if caser is None:
                return form.lower()
            return caser.at_start(form) if at_start else form

        def convert(block: Ragged) -> Ragged:
            uses = 2 * block.values
            uses[first_words(block, forms)] += 1
            new = list(dict.fromkeys(uses[ids[uses] < 0].tolist()))
            ids[new] = vocabulary.ids(map(word, new))
            return Ragged(ids[uses], block.offsets)

        return Ragged.joined(map(convert, text.blocks()))


@dataclass(frozen=True)
class TextPipeline:
    source: LanguageProcessor
    detokenizer: Detokenizer
    vocabulary: Vocabulary

    def encode(self, lines: Iterable[str]) -> Ragged:
        """Source lines as ids. New words are added to the vocabulary, so that they can be copied."""
        return self.source.encode(lines, self.vocabulary)

    def restore(self, translations: Ragged, lines: Sequence[str]) -> list[str]:
        """The translations of these source lines as cased, detokenised text."""
        spaced = list(map(self.source.tokenizer.split, lines))
        cased = recase(self.vocabulary.decode(translations), [[token for _, token in row] for row in spaced])
        return list(map(self.detokenizer, cased, spaced))

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self.source), "gaps": self.detokenizer.gaps, "words": self.vocabulary.words()}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "TextPipeline":
        truecaser = Truecaser(**stored["truecaser"]) if stored["truecaser"] else None
        source = LanguageProcessor(Tokenizer(**stored["tokenizer"]), truecaser)
        return TextPipeline(source, Detokenizer(stored["gaps"]), Vocabulary(stored["words"]))
