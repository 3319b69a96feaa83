"""Judging the checkpoints of unsupervised training, with no parallel text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from umtkit.neural.unsupervised.copying import MAX_COPY_RATE, copy_rate
from umtkit.ragged import Ragged
from umtkit.smt.mert import corpus_bleu


@dataclass(frozen=True)
class Checkpoint:
    iterations: int
    seconds: float  # of training until then
    round_trip_bleu: float  # on subwords, from 0 to 100; the mean of both languages
    copy_rate: float  # of the direction that copies more

    @property
    def copies(self) -> bool:
        return self.copy_rate > MAX_COPY_RATE


def round_trips(
    held_out: Sequence[Ragged], translate: Callable[[Ragged, int], Ragged], foreign: NDArray[np.bool_]
) -> tuple[float, float]:
    """The round-trip BLEU and the copy rate. `translate` gets a text and the number of its language."""
    scores, rates = [], []
    for language, text in enumerate(held_out):
        translations = translate(text, language)
        scores.append(100 * corpus_bleu(translate(translations, 1 - language), text))
        rates.append(copy_rate(text, translations, foreign[1 - language]))
    return round(mean(scores), 2), round(max(rates), 3)


def best_checkpoint(checkpoints: Sequence[Checkpoint]) -> Checkpoint:
    """The best round trip among those that do not copy. If all copy, the one that copies least."""
    if translating := [checkpoint for checkpoint in checkpoints if not checkpoint.copies]:
        return max(translating, key=lambda checkpoint: (checkpoint.round_trip_bleu, checkpoint.iterations))
    return min(checkpoints, key=lambda checkpoint: checkpoint.copy_rate)
