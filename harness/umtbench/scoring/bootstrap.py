"""Paired bootstrap resampling of BLEU (Koehn 2004)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from sacrebleu.metrics.bleu import BLEU, MAX_NGRAM_ORDER

from umtbench.common.errors import InputError
from umtbench.scoring.alignment import check_aligned, numbered
from umtbench.scoring.metrics import check_tokenizer

_DRAWS_AT_ONCE = 2**22  # bounds memory on a large test set
_ROUNDING = 1e-9


class Comparison(BaseModel):
    """BLEU of `a` minus BLEU of `b`, with its 95% percentile interval and two-sided p-value."""

    model_config = ConfigDict(frozen=True)

    difference: float
    low: float
    high: float
    p_value: float


def paired_bootstrap(
    a: Sequence[str],
    b: Sequence[str],
    references: Sequence[Sequence[str]],
    *,
    samples: int = 1000,
    seed: int = 12345,
    tokenize: str | None = None,
    lowercase: bool = False,
) -> Comparison:
    """Test whether two outputs differ by more than the choice of test sentences explains."""
    check_aligned([("the first output", a), ("the second output", b)], numbered(references))
    if samples < 1:
        raise InputError(f"the bootstrap needs at least 1 sample, not {samples}")
    statistics = sentence_statistics([a, b], references, tokenize=tokenize, lowercase=lowercase)
    observed = float(np.subtract(*bleu_of_sums(statistics.sum(axis=1))))
    differences = np.subtract(*resampled_bleu(statistics, samples=samples, seed=seed))

    # Shifting by the observed difference gives the distribution under the null hypothesis. Ties count as
    # extreme, so that identical outputs get p = 1.
    extreme = int(np.sum(np.abs(differences - observed) >= abs(observed) - _ROUNDING))
    low, high = np.percentile(differences, [2.5, 97.5])
    return Comparison(difference=observed, low=low, high=high, p_value=(extreme + 1) / (samples + 1))


def sentence_statistics(
    outputs: Sequence[Sequence[str]],
    references: Sequence[Sequence[str]],
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
) -> NDArray[np.float64]:
    """Shape (outputs, sentences, 10): output length, reference length, 4 n-gram matches, 4 n-gram totals."""
    check_tokenizer(tokenize)
    # `effective_order` changes no count; without it sacreBLEU logs a warning for every sentence.
    metric = BLEU(tokenize=tokenize, lowercase=lowercase, effective_order=True)
    sentences = []
    for lines, given in zip(zip(*outputs, strict=True), zip(*references, strict=True), strict=True):
        # As in `score`, a blank line beside another reference is no reference.
        wanted = [reference for reference in given if reference.strip()] or given
        scores = {line: metric.sentence_score(line, wanted) for line in set(lines)}
        sentences.append(
            [[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in (scores[line] for line in lines)]
        )
    return np.array(sentences, dtype=np.float64).swapaxes(0, 1)


def resampled_bleu(statistics: NDArray[np.float64], *, samples: int, seed: int) -> NDArray[np.float64]:
    """Shape (outputs, samples): BLEU on test sets drawn with replacement, the same for every output."""
    random, size = np.random.default_rng(seed), statistics.shape[1]
    step = max(1, _DRAWS_AT_ONCE // size)
    batches = []
    for start in range(0, samples, step):
        times_drawn = random.multinomial(size, np.full(size, 1 / size), min(step, samples - start))
        batches.append(bleu_of_sums(times_drawn.astype(np.float64) @ np.ascontiguousarray(statistics)))
    return np.concatenate(batches, axis=1)


def bleu_of_sums(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """sacreBLEU's corpus BLEU for summed statistics, from shape (..., 10) to (...)."""
    length, reference_length = sums[..., 0], sums[..., 1]
    matches, totals = sums[..., 2 : 2 + MAX_NGRAM_ORDER], sums[..., 2 + MAX_NGRAM_ORDER :]
    # `exp` smoothing: the k-th order that has no match gets 1 / 2^k of one.
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    log_precision = np.log(smoothed / np.maximum(totals, 1)).mean(axis=-1)
    log_brevity = np.minimum(0, 1 - reference_length / np.maximum(length, 1))
    return np.where(matches.any(axis=-1) & totals.all(axis=-1), 100 * np.exp(log_precision + log_brevity), 0)
