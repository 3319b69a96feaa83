"""sacreBLEU's TER for each sentence, within a limit on the work that its search for shifts may take."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import lib_ter
from sacrebleu.metrics.ter import TER

from umtbench.scoring.metrics import without_gaps

TER_WORDS = 250
"""A longer line has no TER."""
STEPS_A_SENTENCE = 20_000
"""On average. Steps are counted in place of seconds, so that every machine decides alike."""
LEAST_STEPS = 20_000_000
"""The limit on a small test."""

_UNSPACED = ("zh", "ja-mecab")


class Edits(NamedTuple):
    counts: NDArray[np.float64]
    """Shape (sentences, 2): the edits, and the references' mean length. NaN where TER is left out."""
    warnings: list[str]
    """Why it is left out."""


def count_edits(output: Sequence[str], references: Sequence[Sequence[str]], tokenize: str | None) -> Edits:
    """A line over TER_WORDS is left out alone. If the steps run out, all lines are."""
    tokenizer = _metric(tokenize).tokenizer
    sentences = {}
    for place, lines in enumerate(zip(output, *without_gaps(references), strict=True)):
        sides = [tokenizer(line.rstrip()).split() for line in lines if line is not None]
        if max(map(len, sides)) <= TER_WORDS:
            sentences[place] = sides

    counts = np.full((len(output), 2), np.nan)
    limit = max(LEAST_STEPS, STEPS_A_SENTENCE * len(output))
    budget = _Budget(limit)
    try:
        # The lengths alone show that many paragraphs are too much, and then no search needs to start.
        budget.check(
            sum(_least_steps(words, each) for words, *wanted in sentences.values() for each in wanted)
        )
        for place, (words, *wanted) in sentences.items():
            edits = min(_edits(words, reference, budget) for reference in wanted)
            counts[place] = edits, sum(map(len, wanted)) / len(wanted)
    except _OutOfSteps:
        cause = f"its search for shifts needs over {limit:,} steps, as on paragraphs or repetitive lines"
        return _left_out(np.full_like(counts, np.nan), cause)
    if too_long := [place + 1 for place in range(len(output)) if place not in sentences]:
        cause = (
            f"the output or a reference has over {TER_WORDS} words in {len(too_long)} of {len(output)} lines "
            f"(first: line {too_long[0]})"
        )
        return _left_out(counts, cause)
    return Edits(counts, [])


def ter_signature(references: Sequence[Sequence[str]], tokenize: str | None) -> str:
    return str(_metric(tokenize, without_gaps(references)).get_signature().format())


def _left_out(counts: NDArray[np.float64], cause: str) -> Edits:
    return Edits(counts, [f"TER is left out: {cause}; BLEU and chrF are not affected"])


def _metric(tokenize: str | None, references: Sequence[Sequence[str]] | None = None) -> TER:
    unspaced = tokenize in _UNSPACED
    return TER(normalized=unspaced, asian_support=unspaced, references=references)


class _OutOfSteps(Exception):
    pass


class _Budget:
    """A step is one cell of an edit distance's table. Other work counts as the cells that take as long."""

    def __init__(self, steps: int) -> None:
        self._left = steps

    def check(self, steps: int) -> None:
        if steps > self._left:
            raise _OutOfSteps

    def spend(self, steps: int) -> None:
        self.check(steps)
        self._left -= steps


def _edits(words: list[str], reference: list[str], budget: _Budget) -> int:
    """What sacreBLEU's `translation_edit_rate` gives, which cannot be stopped and is far slower."""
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
    """sacreBLEU's choice of shifts towards one reference."""

    def __init__(self, reference: list[str], budget: _Budget) -> None:
        super().__init__(reference)
        self._reference, self._budget = reference, budget
        self._times = Counter(reference)

    def distance(self, words: list[str]) -> tuple[int, str]:
        """Within sacreBLEU's beam, and with the edits. It keeps the rows of a start that it has seen."""
        new_rows = len(words) - self._find_cache(words)[0]
        self._budget.spend(_steps_for_rows(new_rows, self._reference) + len(words) + len(self._reference))
        return self(words)

    def best_shift(
        self, words: list[str], distance: int, trace: str, tried: int
    ) -> tuple[int, list[str], int]:
        """The edits that it saves, the words after it, and how many shifts have been tried in all.

        Levenshtein's distance is quick, and never more than the distance within the beam. So the best shift
        by the first is also the best by the second, if the two agree on that shift.
        """

        def lower_bound(shifted: list[str]) -> tuple[int, str]:
            if shifted == words:
                return distance, trace
            self._budget.spend(10 + (len(words) + len(self._reference)) // 5)
            return Levenshtein.distance(shifted, self._reference), ""

        # Each pair of equal words starts several phrases that might be shifted.
        equal = sum(self._times[word] for word in words)
        self._budget.spend(_steps_for_pairs(words, self._reference) + 5 * equal)
        gain, shifted, now_tried = lib_ter._shift(words, self._reference, lower_bound, tried)
        if gain <= 0 or now_tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            return gain, shifted, now_tried
        if self.distance(shifted)[0] == distance - gain:
            return gain, shifted, now_tried
        return lib_ter._shift(words, self._reference, self.distance, tried)


def _least_steps(words: list[str], reference: list[str]) -> int:
    return _steps_for_rows(len(words), reference) + _steps_for_pairs(words, reference) if reference else 0


def _steps_for_rows(rows: int, reference: list[str]) -> int:
    return rows * (5 + min(len(reference), 2 * lib_ter._BEAM_WIDTH))


def _steps_for_pairs(words: list[str], reference: list[str]) -> int:
    return len(words) * len(reference) // 4
