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
        spellings = vocabulary.spellings()
        if clashes := set(MARKERS) & set(vocabulary.words()):
            raise ToolkitError(f"ARPA reserves {min(clashes)}; tokenise the text, which splits such words")
        yield "\\data\\"
        yield from (f"ngram {order}={count}" for order, count in enumerate(np.diff(self.ends), 1))
        contexts = [""]
        for order in range(1, len(self.ends)):
            yield from ("", f"\\{order}-grams:")
            rows = slice(self.ends[order - 1], self.ends[order])
            logs = (np.stack([self.log_prob[rows], self.backoff[rows]]) / math.log(10)).tolist()
            for prefix, word, log_prob, backoff in zip(
                self.prefix[rows].tolist(), self.word[rows].tolist(), *logs, strict=True
            ):
                ngram = contexts[prefix] + spellings[word]
                contexts.append(f"{ngram} ")
                yield f"{log_prob:.7g}\t{ngram}" + (f"\t{backoff:.7g}" if order < len(self.ends) - 1 else "")
        yield from ("", "\\end\\")
