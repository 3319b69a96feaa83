"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), with lmplz's conventions."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from umtkit.errors import ToolkitError
from umtkit.ngrams import Ngrams, count_ngrams
from umtkit.ragged import Ids, Ragged
from umtkit.settings import Settings
from umtkit.smt.language_model import LanguageModel
from umtkit.vocabulary import BEGIN, END, UNKNOWN

log = logging.getLogger(__name__)

FALLBACK_DISCOUNTS = (0, 0.5, 1, 1.5)


class LanguageModelSettings(Settings):
    order: int
    prune: int  # N-grams of order 3 and above that occur at most this often are dropped.

    def threshold(self, order: int) -> int:
        return self.prune if order >= 3 else 0


@dataclass(frozen=True)
class _OrderEstimates:
    ngrams: Ngrams
    kept: NDArray[np.bool_]
    probability: NDArray[np.float64]
    backoff_weight: NDArray[np.float64]  # of each n-gram of the next lower order


def kneser_ney(text: Ragged, settings: LanguageModelSettings) -> LanguageModel:
    require_text(text)
    marked = _with_markers(text)
    counted = list(count_ngrams(marked, settings.order, words=int(marked.values.max()) + 1))
    known = counted[0].count > 0
    known[UNKNOWN] = True
    lower = np.array([1 / (known.sum() - 1)])  # uniform over every word but <s>

    orders, fell_back = [], []
    for order, (ngrams, count) in enumerate(zip(counted, _adjusted_counts(counted), strict=True), 1):
        discounts = _discounts(count)
        if discounts is None:
            fell_back.append(order)
        kept = known if order == 1 else ngrams.count > settings.threshold(order)
        # A pruned n-gram gives its whole count to the back-off weight.
        discounted = np.where(kept, np.array(discounts or FALLBACK_DISCOUNTS)[np.minimum(count, 3)], count)
        total = np.bincount(ngrams.prefix, count, len(lower))
        backoff_weight = np.ones(len(lower))
        np.divide(
            np.bincount(ngrams.prefix, discounted, len(lower)), total, out=backoff_weight, where=total > 0
        )
        interpolated = backoff_weight[ngrams.prefix] * lower[ngrams.suffix]
        lower = (count - discounted) / total[ngrams.prefix] + interpolated
        orders.append(_OrderEstimates(ngrams, kept, lower, backoff_weight))
    note_fallback(fell_back)
    orders[0].probability[BEGIN] = 1  # never predicted
    return _assemble(orders)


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


def _adjusted_counts(counted: Sequence[Ngrams]) -> Iterator[Ids]:
    """The number of distinct words before each n-gram.

    An n-gram of the highest order, or at the start of a sentence, keeps its plain count.
    """
    at_start = counted[0].word == BEGIN
    for order, ngrams in enumerate(counted, 1):
        if order > 1:
            at_start = at_start[ngrams.prefix]
        count = ngrams.count.copy()
        if order < len(counted):
            np.copyto(count, np.bincount(counted[order].suffix, minlength=len(count)), where=~at_start)
        if order == 1:
            count[BEGIN] = 0
        yield count


def _discounts(count: Ids) -> tuple[float, ...] | None:
    """The discounts of counts 0, 1, 2 and 3 or more, or None if the text is too small to estimate them."""
    times = np.bincount(np.minimum(count, 5), minlength=6)
    if not times[1:4].all():
        return None
    y = times[1] / (times[1] + 2 * times[2])
    discounts = [k - (k + 1) * y * times[k + 1] / times[k] for k in (1, 2, 3)]
    return (0, *discounts) if min(discounts) > 0 else None


def _assemble(orders: Sequence[_OrderEstimates]) -> LanguageModel:
    """Number the surviving n-grams of all orders in one sequence, after the empty n-gram."""
    ends, numbers = [1], np.zeros(1, np.int32)
    ids, logs = [np.zeros((3, 1), np.int32)], [np.zeros((2, 1))]
    for order, above in zip(orders, [*orders[1:], None], strict=True):
        ngrams, kept = order.ngrams, np.flatnonzero(order.kept)
        backoff = above.backoff_weight[kept] if above else np.ones(len(kept))
        ids.append(np.stack([numbers[ngrams.prefix[kept]], numbers[ngrams.suffix[kept]], ngrams.word[kept]]))
        logs.append(np.log(np.stack([order.probability[kept], backoff])))
        numbers = np.zeros(len(order.kept), np.int32)
        numbers[kept] = ends[-1] + np.arange(len(kept))
        ends.append(ends[-1] + len(kept))
    return LanguageModel(
        np.array(ends, np.int64),
        *np.ascontiguousarray(np.hstack(ids), np.int32),
        *np.ascontiguousarray(np.hstack(logs), np.float32),
    )
