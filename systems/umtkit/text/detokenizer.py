"""Detokenising with no rules for any language: the spacing is learned from text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import regex

from umtkit.text.tokenizer import WORD_CHARACTER

Spaced = Sequence[tuple[str, str]]  # tokens, each with the white space before it

_LETTERS = regex.compile(rf"{WORD_CHARACTER}(?:.*{WORD_CHARACTER})?")
_KEPT_GAPS = ("", "\u00a0", "\u202f")
_WORD, _NUMBER = "a", "0"


@lru_cache(maxsize=2**16)
def _shape(token: str) -> str:
    return _LETTERS.sub(_NUMBER if token[0].isdigit() else _WORD, token)


def _shapes(tokens: Iterable[str]) -> Iterator[str]:
    """Words stand for their kind, and a straight quote says whether it opens or closes."""
    opened: set[str] = set()
    for token in tokens:
        if token in ('"', "'", "`"):
            opened ^= {token}
            yield token + ("open" if token in opened else "close")
        else:
            yield _shape(token)


def _plain(gap: str) -> str:
    return gap if gap in _KEPT_GAPS else " "


@dataclass(frozen=True)
class Detokenizer:
    gaps: Mapping[str, str]  # "LEFT RIGHT", two shapes -> the white space most often between them

    @staticmethod
    def learn(sentences: Iterable[Spaced]) -> "Detokenizer":
        seen: Counter[tuple[tuple[str, str], str]] = Counter()
        for spaced in sentences:
            pairs = pairwise(_shapes(token for _, token in spaced))
            seen.update(zip(pairs, (gap for gap, _ in spaced[1:]), strict=True))
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for ((left, right), gap), times in seen.items():
            counts[f"{left} {right}"][_plain(gap)] += times
        return Detokenizer({key: gaps.most_common(1)[0][0] for key, gaps in counts.items()})

    def __call__(self, tokens: Sequence[str], source: Spaced = ()) -> str:
        """Join the tokens. Those copied side by side from `source`, as in a formula, stay as they were."""
        copied: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for (_, left), (gap, right) in reversed(list(pairwise(source))):
            copied[left.lower(), right.lower()].append(_plain(gap))
        pieces = list(tokens[:1])
        for (left, right), shapes in zip(pairwise(tokens), pairwise(_shapes(tokens)), strict=True):
            in_source = copied[left.lower(), right.lower()]
            pieces += [self._gap(*shapes, in_source.pop() if in_source else None), right]
        return "".join(pieces)

    def _gap(self, left: str, right: str, in_source: str | None) -> str:
        words = {left, right} <= {_WORD, _NUMBER}
        # Space beside punctuation is the source language's habit, so the target's own habit comes first.
        if in_source == "" or (words and in_source is not None):
            return in_source
        if words:
            return " "
        if (usual := self.gaps.get(f"{left} {right}", in_source)) is not None:
            return usual
        # An unseen pair is joined if either of the two clings to words.
        return "" if "" in (self.gaps.get(f"{left} {_WORD}"), self.gaps.get(f"{_WORD} {right}")) else " "
