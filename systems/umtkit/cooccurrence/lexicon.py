"""Choosing the translations of each word among its candidates, and the lexicon of the other direction."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest

import numpy as np

from umtkit.cooccurrence.candidates import Candidates
from umtkit.cooccurrence.mapping import Mapper
from umtkit.cooccurrence.rescoring import Estimate, Rescorer
from umtkit.cooccurrence.scoring import (
    TEMPERATURE,
    Weights,
    by_size,
    softmax_by_word,
    weighted_sum,
    word_kinds,
)
from umtkit.cooccurrence.units import Units
from umtkit.ragged import Floats, Offsets
from umtkit.settings import Settings

Lexicon = dict[str, dict[str, float]]
"""Each lowercased word's translations and their probabilities, best first. One may be the word itself."""

_SHORTLIST, _MIN_PROBABILITY = 12, 0.002
_UNEXPLAINED = 0.02  # the share of a target word's uses that no source word is taken to produce
_MIN_COPIED = 0.1


class LexiconSettings(Settings):
    candidates: int
    cognates: float  # the bonus for the transliteration of a long word; 0 turns transliteration off
    rounds: int


class ChoiceSettings(Settings):
    temperature: float
    copying: float  # added to the score of copying a word that the target text lacks


class ChooserSettings(Settings):
    lexicon: LexiconSettings
    choice: ChoiceSettings


@dataclass(frozen=True, eq=False)
class Chooser:
    mapper: Mapper
    settings: ChooserSettings

    def lexicon(self, candidates: Candidates, first: Weights, rescoring: Weights) -> Lexicon:
        """Score the candidates, and then score the best of them again in the light of all the others."""
        weights = first
        for _ in range(self.settings.lexicon.rounds):
            candidates, weights = self.with_new_evidence(candidates, weights), rescoring
        p = self.probabilities(candidates, weights, self.settings.choice.temperature)
        spellings = self.mapper.source.units.spellings
        lexicon: Lexicon = {word: {} for word in spellings}
        best = _best_rows(candidates, p, self.settings.lexicon.candidates)
        for row, word, probability in zip(
            best.tolist(), candidates.source[best].tolist(), p[best].tolist(), strict=True
        ):
            lexicon[spellings[word]][candidates.spellings[row]] = probability
        return lexicon

    def probabilities(
        self, candidates: Candidates, weights: Weights, temperature: float = TEMPERATURE
    ) -> Floats:
        source, target, features = self.mapper.source.units, self.mapper.target.units, candidates.features
        scores = weighted_sum(
            candidates.source, by_size(features, source, target), word_kinds(source), weights
        )
        return softmax_by_word(candidates.source, scores + self.bonuses(candidates), temperature)

    def bonuses(self, candidates: Candidates) -> Floats:
        """The part of each score that the system's parameters set."""
        features, settings = candidates.features, self.settings
        return (
            settings.lexicon.cognates * features["transliteration"]
            + settings.choice.copying * features["copy"]
        )

    def with_new_evidence(self, candidates: Candidates, weights: Weights) -> Candidates:
        """Each word's best candidates by these weights, with the features that need a first estimate."""
        p = self.probabilities(candidates, weights)
        rows = np.union1d(_best_rows(candidates, p, _SHORTLIST), np.flatnonzero(candidates.target < 0))
        candidates, p = candidates.only(rows), p[rows]
        known, features = candidates.target >= 0, dict(candidates.features)
        estimate = Estimate(candidates.source[known], candidates.target[known], p[known])
        for name, values in self._rescorer.features(estimate).items():
            features[name] = np.zeros(len(rows), np.float32)
            features[name][known] = values
        return replace(candidates, features=features)

    @cached_property
    def _rescorer(self) -> Rescorer:
        return Rescorer(self.mapper)


def _best_rows(candidates: Candidates, p: Floats, count: int) -> Offsets:
    """The rows of each word's likeliest candidates, best first."""
    order = np.lexsort((-p, candidates.source))
    ranks = np.arange(len(order)) - np.searchsorted(candidates.source, candidates.source)
    return np.asarray(order[(ranks == 0) | ((ranks < count) & (p[order] > _MIN_PROBABILITY))])


def inverted(lexicon: Lexicon, source: Units, target: Units, candidates: int) -> Lexicon:
    """The lexicon of the other direction, by Bayes' rule. A word that few words produce is often copied."""
    produced = defaultdict[str, dict[str, float]](dict)
    for f, count in zip(source.spellings, source.counts.tolist(), strict=True):
        for e, p in lexicon[f].items():
            produced[e][f] = p * count
    result = Lexicon()
    for e, count in zip(target.spellings, target.counts.tolist(), strict=True):
        total = sum(produced[e].values()) + _UNEXPLAINED * count
        shares = {f: uses / total for f, uses in produced[e].items()}
        if (copied := _UNEXPLAINED * count / total) > _MIN_COPIED:
            shares[e] = shares.get(e, 0) + copied
        result[e] = dict(nlargest(candidates, shares.items(), key=lambda item: item[1]))
    return result
