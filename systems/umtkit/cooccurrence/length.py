"""Tuning the length of translations, with no parallel text."""

from dataclasses import replace

import numpy as np

from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.text.preprocess import Bitext

_TOLERANCE = 1.1
_PRIOR_TOKENS = 200  # added to both sides, so that a few mined pairs give a ratio near 1
_MAX_CHANGE, _STEPS = 1.0, 4


def length_ratio(mean_ratio: float, mined: Bitext) -> float:
    """Estimate the number of target tokens per source token.

    The ratio of the texts' mean line lengths is right only if they share a domain. The ratio in mined pairs
    holds across domains but is biased towards 1, so it only sets bounds.
    """
    paired = (len(mined.target.values) + _PRIOR_TOKENS) / (len(mined.source.values) + _PRIOR_TOKENS)
    return float(np.clip(mean_ratio, paired / _TOLERANCE, paired * _TOLERANCE))


def with_length(
    translator: Translator, held_out: Ragged, ratio: float, search: SearchSettings, threads: int = 1
) -> Translator:
    """Adjust the word penalty by bisection, so that the translations of `held_out` approach `ratio`."""
    penalty = translator.table.scores.shape[1] + 1
    for step in range(1, _STEPS + 1):
        tokens = len(translator.translate(held_out, search, threads).values)
        weights = translator.weights.copy()
        weights[penalty] += np.sign(tokens - ratio * len(held_out.values)) * _MAX_CHANGE / 2**step
        translator = replace(translator, weights=weights)
    return translator
