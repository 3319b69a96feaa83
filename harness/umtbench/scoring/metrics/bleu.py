"""sacreBLEU's BLEU. NumPy counts the n-grams, and those of the references are kept for the next output."""

import sys
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import numpy as np
from sacrebleu.metrics.bleu import BLEU as SacreBleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from umtbench.common.errors import InputError
from umtbench.scoring.metrics import Measurement, Metric, References, Scoring, Source, blanks_as_missing
from umtbench.scoring.metrics.ngrams import (
    KEPT_BATCHES,
    Integers,
    ReferenceNgrams,
    Symbols,
    batches,
    number_words,
)
from umtbench.stats.bootstrap import Floats

# The columns: the output's length, the reference's length, and the matched and total n-grams of 4 orders.
_LENGTH, _REFERENCE_LENGTH, MATCHES, _TOTALS = 0, 1, slice(2, 6), slice(6, 10)
_ORDERS = 4
_KEPT_TESTS = 8


class Bleu(Metric):
    name, title = "bleu", "BLEU"

    def measure(
        self, output: Sequence[str], references: References, scoring: Scoring, source: Source = None
    ) -> Measurement:
        bleu = _with_references(blanks_as_missing(references), scoring)
        return Measurement(bleu.count(output).astype(float), bleu.get_signature().format())

    def score(self, sums: Floats) -> Floats:
        matches, totals = sums[..., MATCHES], sums[..., _TOTALS]
        # `exp` smoothing: the k-th order that has no match is given 1 / 2^k of a match.
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
        log_precision = np.log(smoothed / np.maximum(totals, 1)).mean(axis=-1)
        log_brevity = np.minimum(0, 1 - sums[..., _REFERENCE_LENGTH] / np.maximum(sums[..., _LENGTH], 1))
        is_positive = matches.any(axis=-1) & totals.all(axis=-1)
        return np.where(is_positive, 100 * np.exp(log_precision + log_brevity), 0)

    def corpus_score(self, statistics: Floats) -> float:
        return SacreBleu()._compute_score_from_stats(statistics.astype(int).sum(axis=0).tolist()).score


BLEU = Bleu()


class _ChunkTokenizer13a(Tokenizer13a):
    """No rule of 13a looks past a space, so each distinct chunk between spaces is tokenised only once."""

    def __call__(self, line: str) -> str:  # type: ignore[override]
        return " ".join(filter(None, map(_tokenize_chunk, line.split(" "))))


_TOKENIZER_13A = Tokenizer13a()  # type: ignore[no-untyped-call]


@lru_cache(maxsize=2**17)
def _tokenize_chunk(chunk: str) -> str:
    return chunk if chunk.isalnum() else _TOKENIZER_13A(chunk)


class _NumpyBleu(SacreBleu):
    def __init__(self, references: References, scoring: Scoring) -> None:
        super().__init__(tokenize=scoring.tokenize, lowercase=scoring.lowercase)
        if type(self.tokenizer) is Tokenizer13a:
            self.tokenizer = _ChunkTokenizer13a()  # type: ignore[no-untyped-call]
        self._references = [info["lines"] for info in self._cache_references(references)]

    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"lines": tuple(refs)}

    def count(self, output: Sequence[str]) -> Integers:
        lines = list(map(self._preprocess_segment, output))
        return np.vstack(list(map(_count_batch, batches(lines), batches(self._references))))


@lru_cache(maxsize=_KEPT_TESTS)
def _with_references(references: References, scoring: Scoring) -> _NumpyBleu:
    check_tokenizer(scoring.tokenize)
    return _NumpyBleu(references, scoring)


def _count_batch(output: Sequence[str], references: tuple[tuple[str, ...], ...]) -> Integers:
    """Count tokenised lines. `references` has the references of each line."""
    vocabulary, ngrams, lengths = _index(references)
    words = Symbols.of_words([line.split() for line in output], vocabulary)
    # Of two references that are equally near in length, the shorter counts.
    nearest = [
        min([(abs(length - own), length) for length in of_line])[1]
        for own, of_line in zip(words.lengths.tolist(), lengths, strict=True)
    ]
    return np.column_stack([words.lengths, nearest, ngrams.matches(words), words.totals(_ORDERS)])


@lru_cache(maxsize=KEPT_BATCHES)
def _index(
    references: tuple[tuple[str, ...], ...],
) -> tuple[dict[str, int], ReferenceNgrams, list[list[int]]]:
    """The references' words and n-grams, and the lengths of each line's references."""
    by_line = [[reference.split() for reference in of_line] for of_line in references]
    every = [words for of_line in by_line for words in of_line]
    lines = [line for line, of_line in enumerate(by_line) for _ in of_line]
    vocabulary = number_words(every)
    ngrams = ReferenceNgrams(Symbols.of_words(every, vocabulary), lines, _ORDERS)
    return vocabulary, ngrams, [list(map(len, of_line)) for of_line in by_line]


def count_exact_matches(statistics: Floats, min_words: int) -> tuple[int, int]:
    """Return how many long sentences equal their reference in length and n-grams, and how many are long."""
    long = statistics[statistics[:, _REFERENCE_LENGTH] >= min_words]
    has_same_length = long[:, _LENGTH] == long[:, _REFERENCE_LENGTH]
    return int(np.sum(has_same_length & (long[:, MATCHES] == long[:, _TOTALS]).all(axis=1))), len(long)


def check_tokenizer(name: str | None) -> None:
    """Raise InputError unless sacreBLEU knows this tokeniser and can load it. None means the default."""
    known = {tokenizer.lower(): tokenizer for tokenizer in SacreBleu.TOKENIZERS}
    if name is not None and name not in known.values():
        nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.5)
        hint = f"did you mean {known[nearest[0]]!r}? " if nearest else ""
        raise InputError(f"unknown BLEU tokeniser {name!r}; {hint}sacreBLEU has {', '.join(known.values())}")
    try:
        SacreBleu(tokenize=name)
    # sacreBLEU exits the process when it cannot download a SentencePiece model over TLS.
    except (ImportError, RuntimeError, OSError, SystemExit) as error:
        reason = " ".join(str(error).split())
        raise InputError(
            f"sacreBLEU cannot load its tokeniser {name!r}: {reason} (use {sys.executable} -m pip)"
        ) from error
