"""Matching the stems of two languages by their contexts, with a dictionary that grows by self-learning.

The method follows Wang (2023), "Accessing Higher Dimensions for Unsupervised Word Translation".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from umtkit.cooccurrence.contexts import Contexts
from umtkit.cooccurrence.products import Matrix, Nearest, Pairs, centred, product_blocks, with_seeds
from umtkit.cooccurrence.spaces import csls_penalties, with_csls
from umtkit.cooccurrence.units import Units, spelling_prior
from umtkit.ragged import Floats, Ragged
from umtkit.settings import Settings
from umtkit.text.casing import DEFAULT_CASING, Casing

_GROWTH = 1.2  # of the number of stems, in each round
_FINAL_FREQUENCY = 0.2  # the share of its weight that frequency keeps once the dictionary is learned
_MAX_STORED_CELLS = 2**24  # A larger matrix of cosines is computed twice.


class MatchingSettings(Settings):
    stem: int  # letters; 0 keeps words whole
    learning_vocabulary: int  # A square matrix of this size is held in memory.
    vocabulary: int
    first_vocabulary: int
    rounds: int
    centred: bool
    sides: float  # the weight of the left and right contexts together; the line has the rest
    spelling: float
    frequency: float


@dataclass(frozen=True, eq=False)
class StemContexts:
    """A text with its stems, and the contexts of the most frequent of them."""

    text: Ragged
    stems: Units
    contexts: Contexts
    casing: Casing = DEFAULT_CASING

    @staticmethod
    def of(
        text: Ragged, spellings: Sequence[str], settings: MatchingSettings, casing: Casing = DEFAULT_CASING
    ) -> "StemContexts":
        stems = Units.of(text, spellings, settings.stem, casing)
        contexts = Contexts.count(text, stems, min(len(stems), settings.vocabulary), stems)
        return StemContexts(text, stems, contexts, casing)


@dataclass(frozen=True, eq=False)
class Matcher:
    source: StemContexts
    target: StemContexts
    settings: MatchingSettings

    def identical(self) -> Pairs:
        """The seed dictionary: strings with similar frequencies in both texts, and the line boundary."""
        source, target = self.source.stems, self.target.stems
        source_stems, target_stems = source.shared_with(target)
        return np.append(source_stems, np.int32(len(source))), np.append(target_stems, np.int32(len(target)))

    def learn(self, more_seeds: Pairs | None = None) -> Pairs:
        """Return the mutual best matches, and the seeds that they do not use. Each round adds rarer stems."""
        settings = self.settings
        pairs = seeds = with_seeds(self.identical(), more_seeds) if more_seeds else self.identical()
        max_size = min(settings.learning_vocabulary, settings.vocabulary)
        prior = self._prior(slice(max_size), max_size, settings.frequency)
        for number in range(settings.rounds):
            size = min(int(settings.first_vocabulary * _GROWTH ** min(number, 60)), max_size)
            pairs = with_seeds(self._mutual_matches(pairs, size, prior), seeds)
        return pairs

    def candidates(self, pairs: Pairs, k: int) -> Nearest:
        """The `k` best target stems for every source stem."""
        size, frequency = self.settings.vocabulary, _FINAL_FREQUENCY * self.settings.frequency
        x, z = self._profiles(pairs, size)
        shape = x.shape[0], z.shape[0]
        stored = list(product_blocks(x, z)) if shape[0] * shape[1] <= _MAX_STORED_CELLS else None
        x_penalty, z_penalty = csls_penalties((block for _, block in stored or product_blocks(x, z)), shape)
        scores = (
            block - x_penalty[rows, None] - z_penalty + self._prior(rows, size, frequency)
            for rows, block in stored or product_blocks(x, z)
        )
        return Nearest.of(scores, k)

    def _mutual_matches(self, pairs: Pairs, size: int, prior: Floats) -> Pairs:
        """One round, among the `size` most frequent stems."""
        x, z = self._profiles(pairs, size)
        cosines = np.concatenate([block for _, block in product_blocks(x, z)])
        if self.settings.centred:
            cosines = centred(cosines, x, z)
        scores = with_csls(cosines) + prior[: len(cosines), : cosines.shape[1]]
        forward, backward = Nearest.of([scores], 1), Nearest.of([scores.T.copy()], 1)
        rows = forward.mutual(backward)
        return rows, forward.columns[rows, 0]

    def _profiles(self, pairs: Pairs, size: int) -> tuple[Matrix, Matrix]:
        sides = self.settings.sides
        return (
            self.source.contexts.profiles(pairs[0], sides, size),
            self.target.contexts.profiles(pairs[1], sides, size),
        )

    def _prior(self, rows: slice, size: int, frequency: float) -> Floats:
        """The spelling and frequency scores of some source stems with the most frequent target stems."""
        source, target = self.source.stems, self.target.stems
        return spelling_prior(source, rows, target, size, self.settings.spelling, frequency)
