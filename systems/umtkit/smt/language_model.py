"""A back-off n-gram model, and its ARPA form."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from umtkit import _native
from umtkit.errors import ToolkitError
from umtkit.ragged import Floats, Ids, Offsets, Ragged
from umtkit.vocabulary import MARKERS, Vocabulary

BLOCK = 2**16  # n-grams


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """Element `i` of each array describes n-gram `i`; element 0 is the empty one. Logarithms are natural."""

    ends: Offsets  # the n-grams of order n are [ends[n - 1], ends[n])
    prefix: Ids
    suffix: Ids
    word: Ids
    log_prob: Floats
    backoff: Floats

    @cached_property
    def native(self) -> _native.NgramModel:
        return _native.NgramModel(self.prefix, self.suffix, self.word, self.log_prob, self.backoff)

    def score(self, sentences: Ragged) -> NDArray[np.float64]:
        """The log-probability of each sentence, with its end."""
        return self.native.score(sentences)

    def arpa(self, vocabulary: Vocabulary) -> Iterator[str]:
        """The lines of the model's ARPA file."""
        spellings = np.array(vocabulary.spellings(), object)
        if clashes := set(MARKERS) & set(vocabulary.words()):
            raise ToolkitError(f"ARPA reserves {min(clashes)}; tokenise the text, which splits such words")
        yield "\\data\\"
        yield from (f"ngram {order}={count}" for order, count in enumerate(np.diff(self.ends), 1))
        for order in range(1, len(self.ends)):
            yield from ("", f"\\{order}-grams:")
            is_top = order == len(self.ends) - 1
            for rows in blocks(slice(self.ends[order - 1], self.ends[order])):
                logs = (np.stack([self.log_prob[rows], self.backoff[rows]]) / math.log(10)).tolist()
                ngrams = map(" ".join, spellings[self._words(rows, order)].tolist())
                for ngram, log_prob, backoff in zip(ngrams, *logs, strict=True):
                    yield f"{log_prob:.7g}\t{ngram}" + ("" if is_top else f"\t{backoff:.7g}")
        yield from ("", "\\end\\")

    def _words(self, rows: slice, order: int) -> Ids:
        """[n-grams, order]: the words of some n-grams of one order."""
        ngrams, columns = np.arange(rows.start, rows.stop, dtype=np.int32), []
        for _ in range(order):
            columns.append(self.word[ngrams])
            ngrams = self.prefix[ngrams]
        return np.stack(columns[::-1], axis=1)


def blocks(rows: slice) -> Iterator[slice]:
    """A large model has too many n-grams to hold as text, so ARPA is written and read in pieces."""
    for start in range(rows.start, rows.stop, BLOCK):
        yield slice(start, min(start + BLOCK, rows.stop))
