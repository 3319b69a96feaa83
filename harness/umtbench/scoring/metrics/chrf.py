"""sacreBLEU's chrF and chrF++. NumPy counts the character n-grams, which is much faster on paragraphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics.chrf import CHRF as SacreChrf
from sacrebleu.metrics.helpers import extract_word_ngrams

from umtbench.scoring.metrics import Measurement, Metric, References, Scoring, Source, blanks_as_missing
from umtbench.stats.bootstrap import Floats

_CODE_POINTS = 0x110000


class Chrf(Metric):
    """Three columns for each order: the output's n-grams, the reference's n-grams, and the matches."""

    name, title = "chrf", "chrF"
    word_order = 0

    def measure(
        self, output: Sequence[str], references: References, scoring: Scoring, source: Source = None
    ) -> Measurement:
        chrf = _NumpyChrf(word_order=self.word_order, lowercase=scoring.lowercase)
        counts = chrf._extract_corpus_statistics(output, blanks_as_missing(references))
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

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[int]:
        """Return the counts against the reference that gives the best score."""
        counts = (
            _count_ngrams(hypothesis, line, self.char_order) + self._count_word_ngrams(hypothesis, line)
            for line in ref_kwargs["lines"]
        )
        return max(counts, key=self._compute_f_score)

    def _count_word_ngrams(self, output: str, reference: str) -> list[int]:
        sides = [self._remove_punctuation(line) for line in (output, reference) if self.word_order]
        counts = []
        for order in range(1, self.word_order + 1):
            counts += self._get_match_statistics(*(extract_word_ngrams(words, order) for words in sides))
        return counts


def _count_ngrams(output: str, reference: str, orders: int) -> list[int]:
    output, reference = "".join(output.split()), "".join(reference.split())
    characters = np.frombuffer((output + reference).encode("utf-32-le", "surrogatepass"), "<u4")
    # Equal n-grams get equal ids. An n-gram's id is made from its prefix's id and its last character.
    ids = np.zeros(len(characters), np.int64)
    counts = []
    for order in range(orders):
        last = characters[order:]
        distinct, ids = np.unique(ids[: len(last)] * _CODE_POINTS + last, return_inverse=True)
        in_output, in_reference = ids[: max(0, len(output) - order)], ids[len(output) :]
        matches = np.minimum(
            *(np.bincount(side, minlength=len(distinct)) for side in (in_output, in_reference))
        )
        # As in sacreBLEU, the output's n-grams do not count where the reference has none.
        counts += [len(in_output) if len(in_reference) else 0, len(in_reference), int(matches.sum())]
    return counts
