"""sacreBLEU's chrF and chrF++. NumPy counts the character n-grams, which is much faster on paragraphs."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from sacrebleu.metrics.chrf import CHRF as SacreChrf
from sacrebleu.metrics.helpers import extract_word_ngrams

from umtbench.scoring.metrics import Measurement, Metric, References, Scoring, Source, blanks_as_missing
from umtbench.scoring.metrics.ngrams import KEPT_BATCHES, Integers, ReferenceNgrams, Symbols, batches
from umtbench.stats.bootstrap import Floats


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
        rows: list[list[int]] = np.vstack(list(map(_count_characters, batches(pairs)))).tolist()
        if self.word_order:
            rows = [row + self._count_word_ngrams(*pair) for row, pair in zip(rows, pairs, strict=True)]
        if len(rows) == len(output):
            return rows
        rest = iter(rows)
        return [max(islice(rest, len(of_line)), key=self._compute_f_score) for of_line in choices]

    def _count_word_ngrams(self, output: str, reference: str) -> list[int]:
        sides = [self._remove_punctuation(line) for line in (output, reference)]
        counts = []
        for order in range(1, self.word_order + 1):
            counts += self._get_match_statistics(*(extract_word_ngrams(words, order) for words in sides))
        return counts


def _count_characters(pairs: Sequence[tuple[str, str]]) -> Integers:
    """Count the character n-grams of pairs of an output and a reference."""
    output, references = zip(*pairs, strict=True)
    characters, (ngrams, in_reference) = _without_spaces(output), _index(references)
    # As in sacreBLEU, the output's n-grams do not count where the reference has none.
    in_output = characters.totals(SacreChrf.CHAR_ORDER) * (in_reference > 0)
    return np.dstack([in_output, in_reference, ngrams.matches(characters)]).reshape(len(pairs), -1)


@lru_cache(maxsize=KEPT_BATCHES)
def _index(references: tuple[str, ...]) -> tuple[ReferenceNgrams, Integers]:
    characters, orders = _without_spaces(references), SacreChrf.CHAR_ORDER
    return ReferenceNgrams(characters, range(len(references)), orders), characters.totals(orders)


def _without_spaces(lines: Sequence[str]) -> Symbols:
    return Symbols.of_characters(["".join(line.split()) for line in lines])
