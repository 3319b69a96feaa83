"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), with lmplz's conventions."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from umtkit.errors import ToolkitError
from umtkit.ngrams import Ngrams, count_ngrams
from umtkit.ragged import Ids, Ragged
from umtkit.settings import Settings
from umtkit.smt.language_model import LanguageModel, blocks
from umtkit.spool import Spool
from umtkit.vocabulary import BEGIN, END, UNKNOWN

log = logging.getLogger(__name__)

Doubles = NDArray[np.float64]

FALLBACK_DISCOUNTS = (0, 0.5, 1, 1.5)


class LanguageModelSettings(Settings):
    order: int
    prune: int  # N-grams of order 3 and above that occur at most this often are dropped.

    def threshold(self, order: int) -> int:
        return self.prune if order >= 3 else 0


def kneser_ney(text: Ragged, settings: LanguageModelSettings) -> LanguageModel:
    """Only two orders are in memory at a time, beside the finished model."""
    require_text(text)
    marked = _with_markers(text)
    counted = count_ngrams(marked, settings.order, words=int(marked.values.max()) + 1)
    model, fell_back = _ModelBuilder(), []
    for order, (ngrams, count) in enumerate(_with_adjusted_counts(counted), 1):
        kept = ngrams.count > settings.threshold(order)
        if order == 1:
            kept[UNKNOWN] = True
            lower = np.array([1 / (kept.sum() - 1)])  # uniform over every word but <s>
        discounts = _discounts(count)
        if discounts is None:
            fell_back.append(order)
        lower, backoff_weight = _interpolate(ngrams, count, kept, discounts or FALLBACK_DISCOUNTS, lower)
        model.add(ngrams, kept, lower, backoff_weight)
    note_fallback(fell_back)
    return model.finish()


def _interpolate(
    ngrams: Ngrams, count: Ids, kept: NDArray[np.bool_], discounts: Sequence[float], lower: Doubles
) -> tuple[Doubles, Doubles]:
    """The probability of each n-gram, and the back-off weight of each n-gram of the next lower order."""
    # A pruned n-gram gives its whole count to the back-off weight.
    discounted = np.array(discounts, np.float64).take(count, mode="clip")
    np.copyto(discounted, count, where=~kept)
    total = np.bincount(ngrams.prefix, count, len(lower))
    backoff_weight = np.bincount(ngrams.prefix, discounted, len(lower)).astype(np.float64, copy=False)
    np.divide(backoff_weight, total, out=backoff_weight, where=total > 0)
    backoff_weight[total == 0] = 1
    probability = np.subtract(count, discounted, out=discounted)
    for rows in blocks(slice(0, len(count))):
        prefix = ngrams.prefix[rows]
        probability[rows] /= total.take(prefix)
        probability[rows] += backoff_weight.take(prefix) * lower.take(ngrams.suffix[rows])
    return probability, backoff_weight


def require_text(text: Ragged) -> None:
    if not len(text):
        raise ToolkitError("a language model needs at least one line of text")


def note_fallback(orders: Sequence[int]) -> None:
    if orders:
        listed = ", ".join(map(str, orders))
        log.warning("Little text: the discounts of order %s fall back to 0.5, 1, 1.5.", listed)


def _with_markers(text: Ragged) -> Ragged:
    places = np.stack([text.offsets[:-1], text.offsets[1:]], axis=1).ravel()
    return Ragged.from_lengths(
        np.insert(text.values, places, np.tile([BEGIN, END], len(text))), text.lengths + 2
    )


def _with_adjusted_counts(counted: Iterator[Ngrams]) -> Iterator[tuple[Ngrams, Ids]]:
    """Each order, with the number of distinct words before each n-gram.

    An n-gram of the highest order, or at the start of a sentence, keeps its plain count.
    """
    for order, (ngrams, above) in enumerate(pairwise(chain(counted, [None])), 1):
        assert ngrams
        count = ngrams.count.copy()
        if order == 1:
            at_start = ngrams.word == BEGIN
            count[BEGIN] = 0
        else:
            at_start = at_start[ngrams.prefix]
        if above:
            np.copyto(count, np.bincount(above.suffix, minlength=len(count)), where=~at_start)
        yield ngrams, count


def _discounts(count: Ids) -> tuple[float, ...] | None:
    """The discounts of counts 0, 1, 2 and 3 or more, or None if the text is too small to estimate them."""
    times = np.bincount(np.minimum(count, 5), minlength=6)
    if not times[1:4].all():
        return None
    y = times[1] / (times[1] + 2 * times[2])
    discounts = [k - (k + 1) * y * times[k + 1] / times[k] for k in (1, 2, 3)]
    return (0, *discounts) if min(discounts) > 0 else None


class _ModelBuilder:
    """Numbers the surviving n-grams of all orders in one sequence, after the empty n-gram."""

    def __init__(self) -> None:
        self._ends = [1]
        self._kept, self._numbers = np.ones(1, np.bool_), np.zeros(1, np.int32)  # of the last order
        self._prefix, self._suffix, self._word = (Spool(np.int32) for _ in range(3))
        self._log_prob, self._backoff = Spool(np.float32), Spool(np.float32)
        for column in (self._prefix, self._suffix, self._word, self._log_prob):
            column.add(np.zeros(1))

    def add(
        self, ngrams: Ngrams, kept: NDArray[np.bool_], probability: Doubles, lower_backoff: Doubles
    ) -> None:
        log_prob = np.log(probability[kept])
        if len(self._ends) == 1:
            log_prob[kept[:BEGIN].sum()] = 0  # <s> is never predicted.
        self._backoff.add(np.log(lower_backoff[self._kept]) if len(self._ends) > 1 else np.zeros(1))
        self._prefix.add(self._numbers[ngrams.prefix[kept]])
        self._suffix.add(self._numbers[ngrams.suffix[kept]])
        self._word.add(ngrams.word[kept])
        self._log_prob.add(log_prob)
        self._kept, self._numbers = kept, np.zeros(len(kept), np.int32)
        self._numbers[kept] = np.arange(self._ends[-1], self._word.rows, dtype=np.int32)
        self._ends.append(self._word.rows)

    def finish(self) -> LanguageModel:
        self._backoff.add(np.zeros(self._word.rows - self._backoff.rows, np.float32))
        columns = self._prefix, self._suffix, self._word, self._log_prob, self._backoff
        return LanguageModel(np.array(self._ends, np.int64), *(column.finish() for column in columns))
