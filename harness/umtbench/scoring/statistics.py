"""Per-sentence counts, whose sums give BLEU, chrF and TER on any choice of sentences."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU

from umtbench.scoring.alignment import check_aligned, numbered
from umtbench.scoring.bootstrap import bleu_of_sums
from umtbench.scoring.chrf import CharacterF
from umtbench.scoring.metrics import check_tokenizer, without_gaps
from umtbench.scoring.ter import count_edits

Floats = NDArray[np.float64]

METRICS = ("BLEU", "chrF", "TER")
COLUMNS = 30
"""10 for BLEU; for chrF, the output's, the reference's and the shared n-grams of 6 orders; 2 for TER."""

_BLEU, _CHRF, _EDITS, _WORDS = slice(0, 10), slice(10, 28), 28, 29


def measure(
    output: Sequence[str], references: Sequence[Sequence[str]], tokenize: str | None, lowercase: bool = False
) -> Floats:
    """Shape (sentences, COLUMNS). TER's columns are NaN where it is left out."""
    return measure_with_warnings(output, references, tokenize, lowercase)[0]


def measure_with_warnings(
    output: Sequence[str], references: Sequence[Sequence[str]], tokenize: str | None, lowercase: bool = False
) -> tuple[Floats, list[str]]:
    """What `measure` gives, and the reason if TER is left out."""
    check_aligned([("the output", output)], numbered(references))
    check_tokenizer(tokenize)
    streams = without_gaps(references)

    def counts(metric: Metric) -> Floats:
        # sacreBLEU has no public way to chrF's counts. Its own significance tests use this one.
        return np.array(metric._extract_corpus_statistics(output, streams), dtype=np.float64)

    bleu = BLEU(tokenize=tokenize, lowercase=lowercase, force=True)
    edits = count_edits(output, references, tokenize)
    return np.hstack([counts(bleu), counts(CharacterF(lowercase=lowercase)), edits.counts]), edits.warnings


def scores_of(sums: Floats) -> Floats:
    """From shape (..., COLUMNS) to (..., 3), in the order of METRICS."""
    edits, words = sums[..., _EDITS], sums[..., _WORDS]
    ter = np.where(words == 0, edits > 0, edits / np.where(words == 0, 1, words))
    return np.stack([bleu_of_sums(sums[..., _BLEU]), chrf_of(sums), 100 * ter], axis=-1)


def scores_of_sentences(statistics: Floats) -> Floats:
    """In the order of METRICS. TER is that of the sentences which have one, and NaN if none has."""
    sums = np.nansum(statistics, axis=0, dtype=np.float64)
    return scores_of(np.where(np.isnan(statistics).all(axis=0), np.nan, sums))


def chrf_of(sums: Floats) -> Floats:
    """Precision and recall are averaged over the orders that both sides have, and beta is 2."""
    given, wanted, shared = (sums[..., _CHRF][..., part::3] for part in range(3))
    orders = np.maximum(1, np.count_nonzero(given * wanted, axis=-1))
    precision, recall = ((shared / np.maximum(1, side)).sum(axis=-1) / orders for side in (given, wanted))
    return np.asarray(500 * precision * recall / np.where(recall > 0, 4 * precision + recall, 1))


def exact_matches(statistics: Floats, words: int) -> tuple[int, int]:
    """Of the sentences whose reference has so many words: how many the output equals, and how many there are.

    It is judged by counts: the length is right, and every n-gram of up to four words matches.
    """
    long = statistics[statistics[:, 1] >= words]
    same = (long[:, 0] == long[:, 1]) & (long[:, 2:6] == long[:, 6:10]).all(axis=1)
    return int(same.sum()), len(long)
