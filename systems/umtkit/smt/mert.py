"""Minimum error rate training (Och 2003)."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from umtkit import _native
from umtkit.ragged import Floats, Ragged
from umtkit.settings import Settings
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.stats import count
from umtkit.text.preprocess import Bitext

log = logging.getLogger(__name__)


class MertSettings(Settings):
    iterations: int
    n_best: int
    restarts: int
    keep_best: bool  # Return the weights that decoded best, not the last ones. This helps short runs.


def mert(
    translator: Translator,
    dev: Bitext,
    settings: MertSettings,
    search: SearchSettings,
    seed: int,
    threads: int = 1,
) -> Translator:
    """Decode, merge the n-best lists and maximise BLEU on them, until nothing changes."""
    random = np.random.default_rng(seed)
    pool = _native.CandidatePool(dev.target, len(translator.weights))
    best, best_bleu = translator, -1.0
    for iteration in range(1, settings.iterations + 1):
        candidates = translator.n_best(dev.source, settings.n_best, search, threads)
        bleu = corpus_bleu(candidates.best(), dev.target)
        log.info("MERT iteration %d: BLEU %.2f on its dev set", iteration, 100 * bleu)
        count("tuning_iterations")
        if bleu > best_bleu:
            best, best_bleu = translator, bleu
        if not pool.add(candidates.sentence, candidates.words, candidates.features):
            break
        restarts = random.random((settings.restarts, len(translator.weights)), np.float32)
        previous, translator = translator, optimise_weights(translator, pool, restarts, threads)
        if same_weights(previous, translator):
            break
    if settings.keep_best and settings.iterations:
        last_bleu = corpus_bleu(translator.translate(dev.source, search, threads), dev.target)
        return translator if last_bleu > best_bleu else best
    return translator


def optimise_weights(
    translator: Translator,
    pool: _native.CandidatePool | _native.RoundTripPool,
    restarts: Floats,
    threads: int,
) -> Translator:
    """Run line search from the translator's weights and from each row of `restarts`, and keep the best."""
    with ThreadPoolExecutor(threads) as executor:
        results = executor.map(pool.optimise, [translator.weights, *restarts])
    weights, _ = max(results, key=lambda result: result[1])
    return replace(translator, weights=_normalised(weights))


def same_weights(a: Translator, b: Translator) -> bool:
    return bool(np.abs(_normalised(a.weights) - _normalised(b.weights)).max() < 1e-5)


def corpus_bleu(translations: Ragged, references: Ragged) -> float:
    """BLEU on token ids, from 0 to 1, as used in tuning."""
    pool = _native.CandidatePool(references, 1)
    pool.add(
        np.arange(len(references), dtype=np.int32), translations, np.zeros((len(references), 1), np.float32)
    )
    return pool.value(np.zeros(1, np.float32))


def _normalised(weights: Floats) -> Floats:
    return weights / np.float32(np.abs(weights).sum())
