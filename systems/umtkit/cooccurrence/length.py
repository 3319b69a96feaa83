"""Setting how long translations are, with no parallel text."""

from dataclasses import replace

import numpy as np

from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.text.preprocess import Bitext

_LEEWAY = 1.1
_FEWEST_TOKENS = 200
_REACH, _STEPS = 1.0, 4


def length_ratio(mean_ratio: float, mined: Bitext) -> float:
    """Target tokens for each source token.

    The texts' mean lengths give it only within one domain. Mined pairs give it in any, but lean to 1.
    """
    paired = (len(mined.target.values) + _FEWEST_TOKENS) / (len(mined.source.values) + _FEWEST_TOKENS)
    return float(np.clip(mean_ratio, paired / _LEEWAY, paired * _LEEWAY))


def with_length(
    translator: Translator, held_out: Ragged, ratio: float, search: SearchSettings, threads: int = 1
) -> Translator:
    """With the word penalty, within reach of its own, that bisection finds to give that ratio."""
    penalty = translator.table.scores.shape[1] + 1
    for step in range(1, _STEPS + 1):
        made = len(translator.translate(held_out, search, threads).values)
        weights = translator.weights.copy()
        weights[penalty] += np.sign(made - ratio * len(held_out.values)) * _REACH / 2**step
        translator = replace(translator, weights=weights)
    return translator
