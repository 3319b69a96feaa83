"""Matching the words of two languages by self-learning on their dense vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from umtkit.cooccurrence.products import Pairs, with_seeds
from umtkit.cooccurrence.spaces import Projection, Space, with_csls
from umtkit.cooccurrence.units import Units, spelling_prior
from umtkit.cooccurrence.vectors import VectorSettings, WordVectors, word_vectors
from umtkit.ragged import Floats, Ragged
from umtkit.settings import Settings
from umtkit.text.casing import Casing

_FIRST_SHARE = 0.2  # of the vocabulary, in the first round
_MIN_COUNT, _MIN_WORDS = 3, 200
_FOLDS = 2
_SPELLING, _FREQUENCY_GAP, _GUIDE = 0.3, 0.02, 1.0


class MappingSettings(Settings):
    rounds: int
    vocabulary: int  # A square matrix of this size is held in memory.


@dataclass(frozen=True, eq=False)
class Words:
    """A language's most frequent lowercased words, and what is known about each."""

    units: Units
    vectors: WordVectors
    capitalised: Floats  # the share of its uses that begin with a capital
    usual_forms: list[str]

    @staticmethod
    def of(
        text: Ragged, spellings: Sequence[str], casing: Casing, settings: VectorSettings, seed: int
    ) -> "Words":
        units, counts = Units.of(text, spellings, casing=casing), text.counts()
        forms = text.by_frequency()
        has_capital = np.array([spellings[form][0].isupper() for form in forms.tolist()])
        capitalised = np.bincount(units.of_word[forms], counts[forms] * has_capital) / units.counts
        usual = forms[np.unique(units.of_word[forms], return_index=True)[1][: settings.words]]
        return Words(
            units.first(settings.words),
            word_vectors(text, units, settings, seed),
            capitalised[: settings.words].astype(np.float32),
            [spellings[form] for form in usual.tolist()],
        )


@dataclass(frozen=True, eq=False)
class Mapper:
    source: Words
    target: Words
    guide: Space | None = None  # vectors from elsewhere that are in one space already

    def learn(self, first: Pairs, seeds: Pairs, settings: MappingSettings, seed: int) -> Pairs:
        """Improve the `first` pairs. Return the mutual best matches, and the seeds that they do not use.

        Each round adds rarer words. A word is matched by a projection that was fitted without its own pair,
        so that a wrong pair cannot confirm itself.
        """
        reliable = (int((side.units.counts >= _MIN_COUNT).sum()) for side in (self.source, self.target))
        largest = min(settings.vocabulary, max(_MIN_WORDS, *reliable))
        prior, pairs, random = self._prior(largest), first, np.random.default_rng(seed)
        x, z = self.source.vectors.meaning, self.target.vectors.meaning
        for share in np.geomspace(1, _FIRST_SHARE, settings.rounds)[::-1]:
            size = max(int(share * largest), min(_MIN_WORDS, largest))
            folds = random.integers(_FOLDS, size=len(x))
            scores = np.empty((len(x[:size]), len(z[:size])), np.float32)
            for fold in range(_FOLDS):
                others, rows = folds[pairs[0]] != fold, np.flatnonzero(folds[:size] == fold)
                space = self._projection(x, z, (pairs[0][others], pairs[1][others]))(x[rows], z[:size])
                scores[rows] = space.source @ space.target.T
            scores = with_csls(scores)
            scores += prior[:size, :size]
            best = scores.argmax(axis=1)
            rows = np.flatnonzero(scores[np.arange(len(best)), best] >= scores.max(axis=0)[best])
            pairs = with_seeds((rows.astype(np.int32), best[rows].astype(np.int32)), seeds)
            del scores
        return pairs

    def spaces(self, pairs: Pairs) -> Iterator[Space]:
        """The shared space of meaning, and then that of form."""
        source, target = self.source.vectors, self.target.vectors
        for x, z in ((source.meaning, target.meaning), (source.form, target.form)):
            yield self._projection(x, z, pairs)(x, z)

    def _projection(self, x: Floats, z: Floats, pairs: Pairs) -> Projection:
        counts = np.minimum(self.source.units.counts[pairs[0]], self.target.units.counts[pairs[1]])
        return Projection.fit(x[pairs[0]], z[pairs[1]], np.minimum(counts, 100).astype(np.float32) ** 0.35)

    def _prior(self, size: int) -> Floats:
        source, target = self.source.units, self.target.units
        prior = spelling_prior(source, slice(size), target, size, _SPELLING, _FREQUENCY_GAP)
        if self.guide:
            guide = with_csls(self.guide.source[:size] @ self.guide.target[:size].T)
            guide *= _GUIDE
            prior += guide
        return prior
