"""Rewriting source text so that it is more like the target language, in training and in translation."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import regex

from umtkit.ragged import Ragged
from umtkit.settings import Settings
from umtkit.text.conventions import Conventions, converted, with_groups_joined
from umtkit.text.suffixes import is_suffix, learn_suffixes, split_suffixes
from umtkit.text.word_order import WordOrder
from umtkit.vocabulary import Vocabulary

_JOINERS = dict.fromkeys(map(ord, "\u200c\u200d"))
_JOINED_LETTERS = regex.compile(r"(\p{M})\u200d(\p{L})")
_MIN_JOINED_WORDS = 20
_FRAGMENT = 2  # An unknown token of so few characters is not a word.
_MORE_FORMS = 1.2  # Suffixes are split off if the source has this many times the target's words.
_MIN_SUFFIXES = 25  # Fewer separable endings are inflections, which are better left on their words.


class RewritingSettings(Settings):
    conventions: bool
    suffixes: bool
    word_order: bool


@dataclass(frozen=True)
class Rewriter:
    """The default changes nothing."""

    conventions: tuple[Conventions, Conventions] | None = None  # of the source and of the target
    joined_letters: list[str] = field(
        default_factory=list
    )  # pairs that have a zero-width joiner between them
    suffixes: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)  # of whole words, if a rule above needs them
    order: WordOrder = field(default_factory=WordOrder)

    @staticmethod
    def learn(
        source: Ragged, target: Ragged, spellings: Sequence[str], settings: RewritingSettings
    ) -> "Rewriter":
        """Learn everything except the word order, which needs a lexicon."""
        raw_counts = _counts(source, spellings)
        conventions, joined = None, list[str]()
        if settings.conventions:
            conventions = Conventions.learn(raw_counts), Conventions.learn(_counts(target, spellings))
            pairs = Counter(a + b for word in raw_counts for a, b in _JOINED_LETTERS.findall(word))
            joined = sorted(pair for pair, words in pairs.items() if words >= _MIN_JOINED_WORDS)
        counts, plain = Counter[str](), Rewriter(conventions)
        for word, count in raw_counts.items():
            counts[plain.normalised(word)] += count
        suffixes = learn_suffixes(counts) if settings.suffixes and _has_more_forms(source, target) else []
        suffixes = suffixes if len(suffixes) >= _MIN_SUFFIXES else []
        return Rewriter(conventions, joined, suffixes, dict(counts) if joined or suffixes else {})

    def __call__(self, sentences: Ragged, vocabulary: Vocabulary) -> Ragged:
        """Rewrite the text that is to be translated."""
        if self == Rewriter():
            return sentences
        return vocabulary.encode(map(self._sentence, vocabulary.decode(sentences)))

    def parts(self, token: str) -> list[str]:
        """A token's stem and suffixes, in the target's conventions."""
        word = self.normalised(token)
        return split_suffixes(word, self._suffixes, self.counts) if self.suffixes else [word]

    def target_form(self, token: str) -> str:
        """A token of the target language, with one variant of each quotation mark."""
        return self.conventions[1].with_quotes(token) if self.conventions else token

    def without_suffixes(self, tokens: Sequence[str]) -> list[str]:
        """Drop from a translation the suffixes that were copied from its source."""
        return [token for token in tokens if not (is_suffix(token) and token[1:] in self._suffixes)]

    def _sentence(self, tokens: Sequence[str]) -> list[str]:
        tokens = [part for token in self._rejoined(tokens) for part in self.parts(token)]
        return self.order(with_groups_joined(tokens, *self.conventions) if self.conventions else tokens)

    def normalised(self, token: str) -> str:
        """A source token in the target's conventions."""
        if self.conventions is None:
            return token
        # Between letters, writers use joiners inconsistently. In an emoji they have a meaning.
        return converted(token.translate(_JOINERS) if token[0].isalpha() else token, *self.conventions)

    def _rejoined(self, tokens: Sequence[str]) -> list[str]:
        """Mend the words in which a program has replaced the zero-width joiner by a space."""
        words: list[str] = []
        for token in tokens:
            if words and words[-1][-1] + token[0] in self.joined_letters:
                left, right, whole = (
                    self.counts.get(self.normalised(w), 0) for w in (words[-1], token, words[-1] + token)
                )
                if whole >= min(left, right) and (whole or not right or len(words[-1]) <= _FRAGMENT):
                    words[-1] += token
                    continue
            words.append(token)
        return words

    @cached_property
    def _suffixes(self) -> frozenset[str]:
        return frozenset(self.suffixes)


def replace_words(
    text: Ragged, vocabulary: Vocabulary, replacement: Callable[[str], Iterable[str]]
) -> Ragged:
    """Replace each token by one or more others. `replacement` is called once for each different token."""
    spellings = vocabulary.spellings()
    table = Ragged.from_rows(
        vocabulary.ids(replacement(spellings[word])) if count else ()
        for word, count in enumerate(text.counts().tolist())
    )
    return Ragged.joined(block.expanded(table) for block in text.blocks())


def _counts(text: Ragged, spellings: Sequence[str]) -> Mapping[str, int]:
    return {spellings[word]: count for word, count in enumerate(text.counts().tolist()) if count}


def _has_more_forms(source: Ragged, target: Ragged) -> bool:
    size = min(len(source.values), len(target.values), 10**6)
    return len(np.unique(source.values[:size])) > _MORE_FORMS * len(np.unique(target.values[:size]))
