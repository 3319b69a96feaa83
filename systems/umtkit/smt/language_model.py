"""A back-off n-gram model, and its ARPA form."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from umtkit import _native
from umtkit.errors import ToolkitError
from umtkit.ragged import Floats, Ids, Offsets, Ragged
from umtkit.spool import release
from umtkit.vocabulary import MARKERS, Vocabulary

BLOCK = 2**16  # n-grams at a time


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
        """The index that answers queries. It holds all that they need, so the arrays leave memory."""
        arrays = self.prefix, self.suffix, self.word, self.log_prob, self.backoff
        index = _native.NgramModel(*arrays)
        release(*arrays)
        return index

    def free_index(self) -> None:
        """The next query builds it again."""
        self.__dict__.pop("native", None)

    def score(self, sentences: Ragged) -> NDArray[np.float64]:
        """The log-probability of each sentence, with its end."""
        return self.native.score(sentences)

    def arpa(self, vocabulary: Vocabulary) -> Iterator[bytes]:
        """The model's ARPA file, in pieces."""
        clashes = set(MARKERS) & set(vocabulary.words())
        if clashes:
            raise ToolkitError(f"ARPA reserves {min(clashes)}; tokenise the text, which splits such words")
        spellings = [word.encode() for word in vocabulary.spellings()]
        spelled = np.frombuffer(b"".join(spellings), np.uint8), np.cumsum([0, *map(len, spellings)])
        yield b"\\data\\\n"
        yield from (b"ngram %d=%d\n" % (order, size) for order, size in enumerate(np.diff(self.ends), 1))
        for order in range(1, len(self.ends)):
            yield b"\n\\%d-grams:\n" % order
            for rows in blocks(slice(self.ends[order - 1], self.ends[order])):
                backoff = self.backoff[rows if order < len(self.ends) - 1 else slice(0)]
                yield _native.arpa_entries(
                    self._words(rows, order), self.log_prob[rows], backoff, *spelled
                ).tobytes()
        yield b"\n\\end\\\n"

    def _words(self, rows: slice, order: int) -> Ids:
        """[n-grams, order]: the words of some n-grams of one order."""
        ngrams, columns = np.arange(rows.start, rows.stop, dtype=np.int32), []
        for _ in range(order):
            columns.append(self.word[ngrams])
            ngrams = self.prefix[ngrams]
        return np.stack(columns[::-1], axis=1)


def blocks(rows: slice) -> Iterator[slice]:
    """Split n-grams into blocks. The ARPA text of a large model does not fit in memory."""
    for start in range(rows.start, rows.stop, BLOCK):
        yield slice(start, min(start + BLOCK, rows.stop))
