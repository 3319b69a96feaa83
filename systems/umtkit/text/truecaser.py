"""Moses-style truecasing: a sentence's first word takes the casing that it has elsewhere."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

_SENTENCE_ENDS = frozenset(".?!")
_OPENERS = frozenset("([\"'«“‘„¿¡-–—")


def _first_words(tokens: Sequence[str]) -> Iterator[int]:
    """The position of the first word of each sentence."""
    at_start = True
    for position, token in enumerate(tokens):
        if token in _SENTENCE_ENDS:
            at_start = True
        elif at_start and token not in _OPENERS:
            at_start = False
            yield position


@dataclass(frozen=True)
class Truecaser:
    forms: Mapping[str, str]  # a lowercased word -> its most frequent form away from sentence starts

    @staticmethod
    def learn(sentences: Iterable[Sequence[str]]) -> "Truecaser":
        counts: Counter[str] = Counter()
        for tokens in sentences:
            counts.update(tokens)
            for position in _first_words(tokens):
                counts[tokens[position]] -= 1
        rarest_first = sorted((+counts).items(), key=lambda item: item[::-1])
        return Truecaser({form.lower(): form for form, _ in rarest_first})

    def __call__(self, tokens: Sequence[str]) -> list[str]:
        cased = list(tokens)
        for position in _first_words(tokens):
            cased[position] = self.forms.get(tokens[position].lower(), tokens[position])
        return cased


def recase(tokens: Sequence[str], source: Sequence[str]) -> list[str]:
    """Capitalise each sentence of a translation, unless its source begins in lower case."""
    cased = list(tokens)
    first = next(_first_words(source), None)
    if first is None or not source[first][0].islower():
        for position in _first_words(tokens):
            cased[position] = tokens[position][0].title() + tokens[position][1:]
    return cased
