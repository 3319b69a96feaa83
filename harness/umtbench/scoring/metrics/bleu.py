"""sacreBLEU's BLEU."""

import sys
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache

import numpy as np
from sacrebleu.metrics.bleu import BLEU as SacreBleu

from umtbench.common.errors import InputError
from umtbench.scoring.metrics import Measurement, Metric, References, Scoring, Source, blanks_as_missing
from umtbench.stats.bootstrap import Floats

# The columns: the output's length, the reference's length, and the matched and total n-grams of 4 orders.
_LENGTH, _REFERENCE_LENGTH, MATCHES, _TOTALS = 0, 1, slice(2, 6), slice(6, 10)


class Bleu(Metric):
    name, title = "bleu", "BLEU"

    def measure(
        self, output: Sequence[str], references: References, scoring: Scoring, source: Source = None
    ) -> Measurement:
        bleu = _with_references(blanks_as_missing(references), scoring)
        # sacreBLEU has no public method for these counts. Its own significance tests call this one.
        counts = bleu._extract_corpus_statistics(output, None)
        return Measurement(np.array(counts, dtype=float), bleu.get_signature().format())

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


@lru_cache(maxsize=1)
def _with_references(references: References, scoring: Scoring) -> SacreBleu:
    """Count the references' n-grams once for all the outputs that are scored against them."""
    check_tokenizer(scoring.tokenize)
    # `force` silences sacreBLEU's own test for tokenised output, which `output_warnings` replaces.
    return SacreBleu(
        tokenize=scoring.tokenize, lowercase=scoring.lowercase, force=True, references=references
    )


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
