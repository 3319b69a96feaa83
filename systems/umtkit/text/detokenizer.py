"""Detokenising. It has no language-specific rules: the spacing is learned from text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import regex

from umtkit.text.tokenizer import WORD_CHARACTER

SpacedTokens = Sequence[tuple[str, str]]  # tokens, each with the white space before it

_LETTERS = regex.compile(rf"{WORD_CHARACTER}(?:.*{WORD_CHARACTER})?")
_KEPT_GAPS = ("", "\u00a0", "\u202f")
_WORD, _NUMBER = "a", "0"


@lru_cache(maxsize=2**16)
def _shape(token: str) -> str:
    return _LETTERS.sub(_NUMBER if token[0].isdigit() else _WORD, token)


def _shapes(tokens: Iterable[str]) -> Iterator[str]:
    """Replace letters by `a` and numbers by `0`, and mark each straight quote as opening or closing."""
    opened: set[str] = set()
    for token in tokens:
        if token in ('"', "'", "`"):
            opened ^= {token}
            yield token + ("open" if token in opened else "close")
        else:
            yield _shape(token)


def _normalise_gap(gap: str) -> str:
    return gap if gap in _KEPT_GAPS else " "


@dataclass(frozen=True)
class Detokenizer:
    gaps: Mapping[str, str]  # "LEFT RIGHT", two shapes -> the white space most often between them

    @staticmethod
    def learn(sentences: Iterable[SpacedTokens]) -> "Detokenizer":
        seen: Counter[tuple[tuple[str, str], str]] = Counter()
        for spaced in sentences:
            pairs = pairwise(_shapes(token for _, token in spaced))
            seen.update(zip(pairs, (gap for gap, _ in spaced[1:]), strict=True))
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for ((left, right), gap), times in seen.items():
            counts[f"{left} {right}"][_normalise_gap(gap)] += times
        return Detokenizer({key: gaps.most_common(1)[0][0] for key, gaps in counts.items()})

    def __call__(self, tokens: Sequence[str], source: SpacedTokens = ()) -> str:
        """Join the tokens. Adjacent tokens copied from `source`, as in a formula, keep their spacing."""
        copied: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for (_, left), (gap, right) in reversed(list(pairwise(source))):
            copied[left.lower(), right.lower()].append(_normalise_gap(gap))
        pieces = list(tokens[:1])
        for (left, right), shapes in zip(pairwise(tokens), pairwise(_shapes(tokens)), strict=True):
            in_source = copied[left.lower(), right.lower()]
            pieces += [self._gap(*shapes, in_source.pop() if in_source else None), right]
        return "".join(pieces)

    def _gap(self, left: str, right: str, in_source: str | None) -> str:
        are_words = {left, right} <= {_WORD, _NUMBER}
        # Space beside punctuation depends on the language, so the target language's spacing is preferred.
        if in_source == "" or (are_words and in_source is not None):
            return in_source
        if are_words:
            return " "
        usual = self.gaps.get(f"{left} {right}", in_source)
        if usual is not None:
            return usual
        # An unseen pair is joined if either token is usually joined to a word on that side.
        return "" if "" in (self.gaps.get(f"{left} {_WORD}"), self.gaps.get(f"{_WORD} {right}")) else " "
