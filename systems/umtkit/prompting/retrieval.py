"""Choosing the example pairs and the word translations for one sentence."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from umtkit.prompting.material import Material
from umtkit.text.casing import Casing
from umtkit.text.tokenizer import Tokenizer
from umtkit.text.words import kind_of, lowered, stem

_STEM_LENGTH = 6
_K1, _B = 1.2, 0.75  # BM25's usual constants


class Bm25:
    """Okapi BM25, with Lucene's inverse document frequency, which is never negative."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        mean_length = sum(map(len, documents)) / max(len(documents), 1)
        self._postings = defaultdict[str, list[tuple[int, float]]](list)
        for number, terms in enumerate(documents):
            for term, count in Counter(terms).items():
                saturation = count + _K1 * (1 - _B + _B * len(terms) / mean_length)
                self._postings[term].append((number, count * (_K1 + 1) / saturation))
        self._size = len(documents)

    def best(self, query: Sequence[str], count: int) -> list[int]:
        """The numbers of the best documents, from the best. Of two equal ones, the earlier is better."""
        scores = [0.0] * self._size
        for term in dict.fromkeys(query):
            postings = self._postings.get(term, [])
            rarity = math.log(1 + (self._size - len(postings) + 0.5) / (len(postings) + 0.5))
            for number, weight in postings:
                scores[number] += rarity * weight
        return heapq.nlargest(count, range(self._size), key=scores.__getitem__)


class Retriever:
    def __init__(self, material: Material, language: str) -> None:
        self._material, self._casing = material, Casing.for_language(language)
        self._tokenizer = Tokenizer(language, segments=material.segments)
        self._index = Bm25([self._stems(source) for source, _ in material.pairs])
        self._ranks = {word: rank for rank, word in enumerate(material.words)}

    def examples(self, line: str, count: int) -> list[tuple[str, str]]:
        """The pairs whose sources are most like the line. The best is last, and so nearest to the line."""
        numbers = self._index.best(self._stems(line), count) if count else []
        return [self._material.pairs[number] for number in reversed(numbers)]

    def words(self, line: str, count: int) -> list[tuple[str, str]]:
        """The line's rarest words that have a translation, in the line's order."""
        tokens = dict.fromkeys(lowered(token, self._casing) for token in self._tokenizer(line))
        known = [word for word in tokens if word in self._ranks]
        rarest = sorted(known, key=self._ranks.__getitem__)[:count]
        return [(word, self._material.words[word]) for word in known if word in rarest]

    def _stems(self, line: str) -> list[str]:
        tokens = (token for token in self._tokenizer(line) if kind_of(token) != "punctuation")
        return [stem(token, _STEM_LENGTH, self._casing) for token in tokens]
