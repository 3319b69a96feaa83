"""Adding noise to a trained model, to see which of its parts matter (Turchi et al. 2012, section 5)."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from umtkit.ragged import Floats, Offsets
from umtkit.settings import Settings
from umtkit.smt.decoder import Translator
from umtkit.smt.language_model import LanguageModel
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
        lm = replace(lm, log_prob=swapped_within_orders(lm, noise.lm_swaps, random))
    if noise.table_swaps:
        table = replace(table, scores=table.scores[swapped(len(table), noise.table_swaps, random)])
    if noise.phrase_swaps:
        table = replace(table, targets=table.targets[swapped(len(table), noise.phrase_swaps, random)])
    return replace(translator, table=table, lm=lm)


def scaled(logs: Floats, level: float, random: Generator) -> Floats:
    """Multiply each probability by 1 + u, with u uniform in (-level, level]. The formula is our own."""
    return np.asarray(logs + np.log1p(level * (1 - 2 * random.random(logs.shape, np.float32))))


def swapped_within_orders(lm: LanguageModel, share: float, random: Generator) -> Floats:
    """The model's log-probabilities after swaps among the n-grams of each order.

    Longer n-grams have far higher probabilities. A swap across orders would also change the mean of every
    order, whereas a swap in the phrase table leaves each kind of score in its own column. The paper does
    not say which it did.
    """
    log_prob = lm.log_prob.copy()
    for start, end in pairwise(lm.ends):
        # The start of a sentence is never predicted, so it has no real probability.
        real = start + np.flatnonzero(lm.word[start:end] != BEGIN)
        log_prob[real] = log_prob[real[swapped(len(real), share, random)]]
    return log_prob


def swapped(entries: int, share: float, random: Generator) -> Offsets:
    """The order of the entries after `share * entries` swaps, whose positions are drawn with replacement.

    The paper swaps two positions at a time. Here all the drawn positions are shuffled at once.
    """
    touched = np.zeros(entries, np.bool_)
    touched[random.integers(entries, size=2 * round(share * entries))] = True
    order = np.arange(entries)
    order[touched] = random.permutation(order[touched])
    return order
