"""Detokenising. The spacing is learned from text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import regex

from umtkit.text.segmenter import ZERO_WIDTH_SPACE, is_unspaced
from umtkit.text.tokenizer import WORD_CHARACTER

SpacedTokens = Sequence[tuple[str, str]]  # tokens, each with the white space before it

_LETTERS = regex.compile(rf"{WORD_CHARACTER}(?:.*{WORD_CHARACTER})?")
_FULL_WIDTH = regex.compile(r"[\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}]")
_KEPT_GAPS = ("", "\u00a0", "\u202f")
_WORD, _NUMBER, _UNSPACED_WORD = "a", "0", "z"
_MIN_EXCEPTIONS = 2  # how often a word must have a gap for that gap to be preferred to its shape's


@lru_cache(maxsize=2**16)
def _shape(token: str) -> str:
    return _LETTERS.sub(_NUMBER if token[0].isdigit() else _WORD, token)


def _shapes(tokens: Iterable[str], keep_unspaced: bool) -> Iterator[str]:
    """Replace letters by `a` and numbers by `0`, and mark each straight quote as opening or closing."""
    opened: set[str] = set()
    for token in tokens:
        if token in ('"', "'", "`"):
            opened ^= {token}
            yield token + ("open" if token in opened else "close")
        else:
            yield token if keep_unspaced and is_unspaced(token) else _shape(token)


def _keys(left: str, right: str) -> list[str]:
    """The keys under which a pair's gap may be, from the most specific to that of the two shapes."""
    lefts, rights = ([side, _UNSPACED_WORD] if is_unspaced(side) else [side] for side in (left, right))
    return [f"{first} {second}" for first in lefts for second in rights]


def _first_gap(gaps: Mapping[str, str], keys: Iterable[str]) -> str:
    return next((gaps[key] for key in keys if key in gaps), "")


def _normalise_gap(gap: str) -> str:
    visible = gap.replace(ZERO_WIDTH_SPACE, "")
    return visible if visible in _KEPT_GAPS else " "


def _learned_gap(gap: str) -> str:
    return _normalise_gap(gap) or gap[:1]  # The target text's zero-width spaces are kept.


@dataclass(frozen=True)
class Detokenizer:
    gaps: Mapping[str, str]  # "LEFT RIGHT", two shapes -> the white space most often between them
    joins_words: bool = False
    """True for text without spaces. Its words have the shape `z`. A word whose spacing differs from that of
    `z`, such as a Thai conjunction that begins a phrase, has keys of its own in `gaps`."""

    @staticmethod
    def learn(sentences: Iterable[SpacedTokens], joins_words: bool = False) -> "Detokenizer":
        seen: Counter[tuple[tuple[str, str], str]] = Counter()
        for spaced in sentences:
            pairs = pairwise(_shapes((token for _, token in spaced), joins_words))
            seen.update(zip(pairs, (gap for gap, _ in spaced[1:]), strict=True))
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for (pair, gap), times in seen.items():
            for key in _keys(*pair):
                counts[key][_learned_gap(gap)] += times
        gaps: dict[str, str] = {}

        def add_exception(key: str, expected: str) -> None:
            [(gap, times)] = counts[key].most_common(1)
            if gap != expected and times >= _MIN_EXCEPTIONS:
                gaps[key] = gap

        for pair, _ in seen:
            keys = _keys(*pair)
            gaps[keys[-1]] = counts[keys[-1]].most_common(1)[0][0]
            for with_one_word in keys[1:-1]:
                add_exception(with_one_word, gaps[keys[-1]])
            add_exception(keys[0], _first_gap(gaps, keys))
        return Detokenizer(gaps, joins_words)

    def __call__(
        self, tokens: Sequence[str], source: SpacedTokens = (), fold: Callable[[str], str] = str.lower
    ) -> str:
        """Join the tokens. Adjacent tokens copied from `source`, as in a formula, keep their spacing."""
        copied: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for (_, left), (gap, right) in reversed(list(pairwise(source))):
            copied[fold(left), fold(right)].append(_normalise_gap(gap))
        pieces, all_shapes = list(tokens[:1]), _shapes(tokens, self.joins_words)
        for (left, right), shapes in zip(pairwise(tokens), pairwise(all_shapes), strict=True):
            in_source = copied[fold(left), fold(right)]
            pieces += [self._gap(*shapes, in_source.pop() if in_source else None), right]
        return "".join(pieces)

    def _gap(self, left: str, right: str, in_source: str | None) -> str:
        if self.joins_words and (is_unspaced(left) or is_unspaced(right)):
            return _first_gap(self.gaps, _keys(left, right))
        if {left, right} <= {_WORD, _NUMBER}:
            return in_source or " "
        # Space beside punctuation depends on the language, so the target language's spacing is preferred.
        if in_source == "":
            return in_source
        usual = self.gaps.get(f"{left} {right}", in_source)
        if usual is not None:
            return usual
        if self.joins_words and _FULL_WIDTH.search(left + right):
            return ""
        # An unseen pair is joined if either token is usually joined to a word on that side.
        keys = (key for word in (_WORD, _UNSPACED_WORD) for key in (f"{left} {word}", f"{word} {right}"))
        return "" if "" in map(self.gaps.get, keys) else " "
