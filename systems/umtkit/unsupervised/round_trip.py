"""Unsupervised tuning by round trips and the language model (Artetxe, Labaka and Agirre 2019, section 3.3).

The objective is in native/objectives.hpp.
"""

import logging

import numpy as np

from umtkit import _native
from umtkit.ragged import Ragged
from umtkit.smt.decoder import Candidates, SearchSettings, Translator
from umtkit.smt.mert import MertSettings, optimise_weights, same_weights
from umtkit.stats import count

log = logging.getLogger(__name__)


class RoundTrips:
    """Tunes one direction on unrelated texts in its two languages, with the reverse model frozen."""

    def __init__(
        self, reverse: Translator, source: Ragged, target: Ragged, search: SearchSettings, threads: int = 1
    ) -> None:
        self._reverse, self._source, self._target = reverse, source, target
        self._search, self._threads = search, threads
        self._synthetic = reverse.translate(target, search, threads)
        self._back_translations: dict[tuple[int, ...], list[int]] = {}

    def tune(self, translator: Translator, settings: MertSettings, seed: int) -> Translator:
        random = np.random.default_rng(seed)
        pool, tried = self._pool(translator), [translator]
        for _ in range(settings.iterations):
            count("tuning_iterations")
            if not self._add(pool, translator, settings.n_best):
                break
            restarts = 2 * random.random((settings.restarts, len(translator.weights)), np.float32) - 1
            translator = optimise_weights(translator, pool, restarts, self._threads)
            log.info("round trips: objective %.4f on the n-best lists", pool.value(translator.weights))
            if same_weights(tried[-1], translator):
                break
            tried.append(translator)
        return max(tried, key=self.objective) if settings.keep_best else translator

    def objective(self, translator: Translator) -> float:
        pool = self._pool(translator)
        self._add(pool, translator, 1)
        return pool.value(translator.weights)

    def _pool(self, translator: Translator) -> _native.RoundTripPool:
        entropy = -translator.lm.score(self._target).sum() / (len(self._target.values) + len(self._target))
        originals = Ragged.joined([self._target, self._source])
        return _native.RoundTripPool(originals, len(translator.weights), float(entropy))

    def _add(self, pool: _native.RoundTripPool, translator: Translator, n_best: int) -> int:
        of_synthetic, of_source = (
            translator.n_best(text, n_best, self._search, self._threads)
            for text in (self._synthetic, self._source)
        )
        fluency = translator.lm.score(of_source.words).astype(np.float32)
        added = pool.add_targets(of_synthetic.sentence, of_synthetic.words, of_synthetic.features)
        rows, returned = of_source.sentence + len(self._target), self._translate_back(of_source)
        return added + pool.add_sources(rows, of_source.words, of_source.features, returned, fluency)

    def _translate_back(self, candidates: Candidates) -> Ragged:
        """Translate the candidates back. This takes most of the time, so the translations are cached."""
        rows = list(map(tuple, candidates.words))
        new = [row for row in dict.fromkeys(rows) if row not in self._back_translations]
        translations = self._reverse.translate(Ragged.from_rows(new), self._search, self._threads)
        self._back_translations.update(zip(new, translations, strict=True))
        return Ragged.from_rows(self._back_translations[row] for row in rows)
