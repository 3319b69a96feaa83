"""sacreBLEU's TER for each sentence, within a limit on the work that its search for shifts may take."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import lib_ter
from sacrebleu.metrics.ter import TER as SacreTer

from umtbench.scoring.metrics import Measurement, Metric, References, Scoring, blanks_as_missing
from umtbench.stats.bootstrap import Floats

MAX_LINE_WORDS = 400
STEPS_PER_SENTENCE = 20_000
"""The limit is on the average. It counts steps, not seconds, so that every machine gives the same result."""
MIN_STEP_LIMIT = 20_000_000

_UNSPACED_TOKENIZERS = ("zh", "ja-mecab")


class Ter(Metric):
    """Two columns: the number of edits, and the mean length of the references."""

    name, title = "ter", "TER"
    higher_is_better = False
    is_slow = True
    has_paired_tables = False

    def measure(self, output: Sequence[str], references: References, scoring: Scoring) -> Measurement:
        """A line over MAX_LINE_WORDS is left out alone. If the steps run out, all lines are left out."""
        references, is_unspaced = blanks_as_missing(references), scoring.tokenize in _UNSPACED_TOKENIZERS
        ter = SacreTer(normalized=is_unspaced, asian_support=is_unspaced, references=references)
        signature = ter.get_signature().format()
        sentences, too_long = {}, []
        for index, lines in enumerate(zip(output, *references, strict=True)):
            tokenized = [ter.tokenizer(line.rstrip()).split() for line in lines if line is not None]
            if max(map(len, tokenized)) <= MAX_LINE_WORDS:
                sentences[index] = tokenized
            else:
                too_long.append(index + 1)

        counts = np.full((len(output), 2), np.nan)
        limit = max(MIN_STEP_LIMIT, STEPS_PER_SENTENCE * len(output))
        budget = _Budget(limit)
        try:
            # For a test of many paragraphs, the lengths alone show that the search would exceed the limit.
            budget.check(sum(_min_steps(words, ref) for words, *refs in sentences.values() for ref in refs))
            for index, (words, *refs) in sentences.items():
                edits = min(_count_edits(words, reference, budget) for reference in refs)
                counts[index] = edits, sum(map(len, refs)) / len(refs)
        except _OutOfSteps:
            reason = f"its search for shifts needs over {limit:,} steps, as on paragraphs or repetitive lines"
            return Measurement(np.full_like(counts, np.nan), signature, reason)
        if too_long:
            where = f"{len(too_long)} of {len(output)} lines (first: line {too_long[0]})"
            reason = f"the output or a reference has over {MAX_LINE_WORDS} words in {where}"
            return Measurement(counts, signature, reason)
        return Measurement(counts, signature)

    def score(self, sums: Floats) -> Floats:
        edits, words = sums[..., 0], sums[..., 1]
        return 100 * np.where(words == 0, edits > 0, edits / np.where(words == 0, 1, words))


TER = Ter()


class _OutOfSteps(Exception):
    pass


class _Budget:
    """A step is one cell of an edit distance's table. Other work is charged by the time that it takes."""

    def __init__(self, steps: int) -> None:
        self._left = steps

    def check(self, steps: int) -> None:
        if steps > self._left:
            raise _OutOfSteps

    def spend(self, steps: int) -> None:
        self.check(steps)
        self._left -= steps


def _count_edits(words: list[str], reference: list[str], budget: _Budget) -> int:
    """Give the same count as sacreBLEU's `translation_edit_rate`, which is slower and cannot be stopped."""
    if not reference:
        return len(words)
    search = _Search(reference, budget)
    shifts = tried = 0
    while True:
        distance, trace = search.distance(words)
        gain, shifted, tried = search.best_shift(words, distance, trace, tried)
        if gain <= 0 or tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            return shifts + distance
        words, shifts = shifted, shifts + 1


class _Search(lib_ter.BeamEditDistance):
    """sacreBLEU's search for the shifts that bring an output closer to one reference."""

    def __init__(self, reference: list[str], budget: _Budget) -> None:
        super().__init__(reference)
        self._reference, self._budget = reference, budget
        self._word_counts = Counter(reference)

    def distance(self, words: list[str]) -> tuple[int, str]:
        """Return the edit distance within sacreBLEU's beam, and the edits. Known prefixes are cached."""
        new_rows = len(words) - self._find_cache(words)[0]
        self._budget.spend(_steps_for_rows(new_rows, self._reference) + len(words) + len(self._reference))
        return self(words)

    def best_shift(
        self, words: list[str], distance: int, trace: str, tried: int
    ) -> tuple[int, list[str], int]:
        """Return the edits that the best shift saves, the shifted words, and the count of shifts tried.

        Levenshtein's distance is quick, and never more than the distance within the beam. So the best shift
        by the first is also the best by the second, if the two agree on that shift.
        """

        def lower_bound(shifted: list[str]) -> tuple[int, str]:
            if shifted == words:
                return distance, trace
            self._budget.spend(10 + (len(words) + len(self._reference)) // 5)
            return Levenshtein.distance(shifted, self._reference), ""

        # Each pair of equal words starts several phrases that might be shifted.
        equal = sum(self._word_counts[word] for word in words)
        self._budget.spend(_steps_for_pairs(words, self._reference) + 5 * equal)
        gain, shifted, now_tried = lib_ter._shift(words, self._reference, lower_bound, tried)
        if gain <= 0 or now_tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            return gain, shifted, now_tried
        if self.distance(shifted)[0] == distance - gain:
            return gain, shifted, now_tried
        return lib_ter._shift(words, self._reference, self.distance, tried)


def _min_steps(words: list[str], reference: list[str]) -> int:
    return _steps_for_rows(len(words), reference) + _steps_for_pairs(words, reference) if reference else 0


def _steps_for_rows(rows: int, reference: list[str]) -> int:
    return rows * (5 + min(len(reference), 2 * lib_ter._BEAM_WIDTH))


def _steps_for_pairs(words: list[str], reference: list[str]) -> int:
    return len(words) * len(reference) // 4
