"""Spoiling a trained model on purpose, to see which of its parts matter (Turchi et al. 2012, section 5)."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from umtkit.ragged import Floats, Offsets
from umtkit.settings import Settings
from umtkit.smt.decoder import Translator
from umtkit.vocabulary import BEGIN


class NoiseSettings(Settings):
    proportional: float
    lm_swaps: float
    table_swaps: float
    phrase_swaps: float
    seed: int


def perturbed(translator: Translator, noise: NoiseSettings) -> Translator:
    """Nothing is normalised again, and the weights stay as they were tuned."""
    table, lm = translator.table, translator.lm
    random = np.random.default_rng(noise.seed)
    if level := noise.proportional:
        lm = replace(lm, log_prob=scaled(lm.log_prob, level, random))
        scores, reordering = (scaled(logs, level, random) for logs in (table.scores, table.reordering))
        table = replace(table, scores=scores, reordering=reordering)
    if noise.lm_swaps:
        # The empty n-gram and the start of a sentence are never predicted, so hold no real probability.
        real = 1 + np.flatnonzero(lm.word[1:] != BEGIN)
        log_prob = lm.log_prob.copy()
        log_prob[real] = log_prob[real[swapped(len(real), noise.lm_swaps, random)]]
        lm = replace(lm, log_prob=log_prob)
    if noise.table_swaps:
        table = replace(table, scores=table.scores[swapped(len(table), noise.table_swaps, random)])
    if noise.phrase_swaps:
        table = replace(table, targets=table.targets[swapped(len(table), noise.phrase_swaps, random)])
    return replace(translator, table=table, lm=lm)


def scaled(logs: Floats, level: float, random: Generator) -> Floats:
    """Each probability times 1 + u, with u uniform in (-level, level]. The formula is ours."""
    return np.asarray(logs + np.log1p(level * (1 - 2 * random.random(logs.shape, np.float32))))


def swapped(entries: int, share: float, random: Generator) -> Offsets:
    """The order of entries after `share` as many swaps, whose two places are drawn with replacement.

    The places that the swaps touch are shuffled at once, where the paper exchanges them two by two.
    """
    touched = np.zeros(entries, np.bool_)
    touched[random.integers(entries, size=2 * round(share * entries))] = True
    order = np.arange(entries)
    order[touched] = random.permutation(order[touched])
    return order
