"""Adding noise to a trained model, to see which of its parts matter (Turchi et al. 2012, section 5)."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from umtkit.ragged import Floats, Offsets
from umtkit.settings import Settings
from umtkit.smt.decoder import Translator
from umtkit.vocabulary import BEGIN


class NoiseSettings(Settings):
    """A system that does not have these parameters gets no noise."""

    proportional: float = 0
    lm_swaps: float = 0
    table_swaps: float = 0
    phrase_swaps: float = 0
    seed: int = 1


def perturbed(translator: Translator, noise: NoiseSettings) -> Translator:
    """A noisy copy of the translator. Probabilities are not renormalised, and the weights do not change."""
    table, lm = translator.table, translator.lm
    random = np.random.default_rng(noise.seed)
    if noise.proportional:
        level = noise.proportional
        lm = replace(lm, log_prob=scaled(lm.log_prob, level, random))
        scores, reordering = (scaled(logs, level, random) for logs in (table.scores, table.reordering))
        table = replace(table, scores=scores, reordering=reordering)
    if noise.lm_swaps:
        # The empty n-gram and the start of a sentence are never predicted, so they have no real probability.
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
    """Multiply each probability by 1 + u, with u uniform in (-level, level]. The formula is our own."""
    return np.asarray(logs + np.log1p(level * (1 - 2 * random.random(logs.shape, np.float32))))


def swapped(entries: int, share: float, random: Generator) -> Offsets:
    """The order of the entries after `share * entries` swaps, whose positions are drawn with replacement.

    The paper swaps two positions at a time. Here all the drawn positions are shuffled at once.
    """
    touched = np.zeros(entries, np.bool_)
    touched[random.integers(entries, size=2 * round(share * entries))] = True
    order = np.arange(entries)
    order[touched] = random.permutation(order[touched])
    return order
