"""sacreBLEU's chrF and chrF++. NumPy counts the character n-grams, which is much faster on paragraphs."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from sacrebleu.metrics.chrf import CHRF as SacreChrf
from sacrebleu.metrics.helpers import extract_word_ngrams

from umtbench.scoring.metrics import Measurement, Metric, References, Scoring, Source, blanks_as_missing
from umtbench.stats.bootstrap import Floats

_CODE_POINTS = 0x110000
_BATCH_PAIRS = 100  # NumPy's calls are then few, and its arrays still fit the processor's cache.


class Chrf(Metric):
    """Three columns for each order: the output's n-grams, the reference's n-grams, and the matches."""

    name, title = "chrf", "chrF"
    word_order = 0

    def measure(
        self, output: Sequence[str], references: References, scoring: Scoring, source: Source = None
    ) -> Measurement:
        chrf = _NumpyChrf(word_order=self.word_order, lowercase=scoring.lowercase)
        counts = chrf.count(output, blanks_as_missing(references))
        return Measurement(np.array(counts, dtype=float), chrf.get_signature().format())

    def score(self, sums: Floats) -> Floats:
        """Precision and recall are averaged over the orders that both sides have, and beta is 2."""
        in_output, in_reference, matches = sums[..., 0::3], sums[..., 1::3], sums[..., 2::3]
        orders = np.maximum(1, np.count_nonzero(in_output * in_reference, axis=-1))
        precision = (matches / np.maximum(1, in_output)).sum(axis=-1) / orders
        recall = (matches / np.maximum(1, in_reference)).sum(axis=-1) / orders
        return np.asarray(500 * precision * recall / np.where(recall > 0, 4 * precision + recall, 1))

    def corpus_score(self, statistics: Floats) -> float:
        sums = statistics.astype(int).sum(axis=0).tolist()
        return SacreChrf(word_order=self.word_order)._compute_f_score(sums)


class ChrfPlusPlus(Chrf):
    """chrF with words and pairs of words as two more orders (Popović 2017)."""

    name, title = "chrf++", "chrF++"
    word_order = 2


CHRF, CHRF_PLUS_PLUS = Chrf(), ChrfPlusPlus()


class _NumpyChrf(SacreChrf):
    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"lines": refs}

    def count(self, output: Sequence[str], references: References) -> list[list[int]]:
        """Return each line's counts against the reference that gives it the best score."""
        choices = [info["lines"] for info in self._cache_references(references)]
        lines = zip(map(self._preprocess_segment, output), choices, strict=True)
        pairs = [(line, reference) for line, of_line in lines for reference in of_line]
        batches = (pairs[start : start + _BATCH_PAIRS] for start in range(0, len(pairs), _BATCH_PAIRS))
        of_characters = (row for batch in batches for row in _count_ngrams(batch, self.char_order))
        rows = (row + self._count_word_ngrams(*pair) for row, pair in zip(of_characters, pairs, strict=True))
        return [max(islice(rows, len(of_line)), key=self._compute_f_score) for of_line in choices]

    def _count_word_ngrams(self, output: str, reference: str) -> list[int]:
        sides = [self._remove_punctuation(line) for line in (output, reference) if self.word_order]
        counts = []
        for order in range(1, self.word_order + 1):
            counts += self._get_match_statistics(*(extract_word_ngrams(words, order) for words in sides))
        return counts


def _count_ngrams(pairs: Sequence[tuple[str, str]], orders: int) -> list[list[int]]:
    """Count the character n-grams of pairs of an output and a reference."""
    texts = ["".join(text.split()) for pair in pairs for text in pair]
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    lengths = np.array(list(map(len, texts)))
    owners, ends = np.repeat(np.arange(len(texts)), lengths), np.cumsum(lengths)
    # Equal n-grams of one pair get equal ids. An id is made from the prefix's id and the last character.
    starts, ids = np.arange(len(characters)), owners // 2
    columns = []
    for order in range(orders):
        fits = starts + order < ends[owners[starts]]
        starts = starts[fits]
        keys = ids[fits] * _CODE_POINTS + characters[starts + order]
        distinct, ids = np.unique(keys, return_inverse=True)
        pair_of, side = np.divmod(owners[starts], 2)
        shared = np.bincount(2 * ids + side, minlength=2 * len(distinct)).reshape(-1, 2).min(axis=1)
        pair_of_id = np.zeros(len(distinct), np.int64)
        pair_of_id[ids] = pair_of
        in_output, in_reference = np.maximum(0, lengths - order).reshape(-1, 2).T
        # As in sacreBLEU, the output's n-grams do not count where the reference has none.
        columns += [in_output * (in_reference > 0), in_reference, np.bincount(pair_of_id, shared, len(pairs))]
        # An n-gram that only one side has cannot start a longer match.
        is_shared = shared[ids] > 0
        starts, ids = starts[is_shared], ids[is_shared]
    return list(np.column_stack(columns).astype(int).tolist())
