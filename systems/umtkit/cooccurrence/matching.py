"""Matching stems by their contexts, through a dictionary of contexts that grows from the most frequent.

After Wang (2023), "Accessing Higher Dimensions for Unsupervised Word Translation".
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from umtkit.cooccurrence.contexts import Contexts
from umtkit.cooccurrence.products import Matrix, Nearest, centred, nearest, product_blocks
from umtkit.cooccurrence.spelling import likeness_grid
from umtkit.cooccurrence.units import Units
from umtkit.ragged import Floats, Ids, Ragged
from umtkit.settings import Settings
from umtkit.similarity import CSLS_NEIGHBOURS

StemPairs = tuple[Ids, Ids]  # source stems, and the target stem of each

_SAME_USE = 2.5  # A string is not a seed if the logs of its two frequencies differ by more.
_GROWTH = 1.2
_FINAL_FREQUENCY = 0.2  # the share of its weight that frequency keeps once the dictionary is learned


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
    text: Ragged
    stems: Units
    contexts: Contexts

    @staticmethod
    def of(text: Ragged, spellings: Sequence[str], settings: MatchingSettings) -> "StemContexts":
        stems = Units.of(text, spellings, settings.stem)
        return StemContexts(
            text, stems, Contexts.count(text, stems, min(len(stems), settings.vocabulary), stems)
        )


@dataclass(frozen=True, eq=False)
class Matcher:
    source: StemContexts
    target: StemContexts
    settings: MatchingSettings

    def identical(self) -> StemPairs:
        """Strings that both texts use about as often, and the edge of a line."""
        source, target = self.source.stems, self.target.stems
        found = target.find(source.spellings)
        rows = np.flatnonzero(
            (found >= 0) & (np.abs(source.log_shares - target.log_shares[found]) < _SAME_USE)
        )
        return np.append(rows, len(source)).astype(np.int32), np.append(found[rows], len(target)).astype(
            np.int32
        )

    def learn(self) -> StemPairs:
        """Mutual best matches, and the identical strings that they leave. Each round takes in rarer stems."""
        settings = self.settings
        pairs = seeds = self.identical()
        most = min(settings.learning_vocabulary, settings.vocabulary)
        prior = self._prior(slice(most), most, settings.frequency)
        for number in range(settings.rounds):
            x, z = self._profiles(
                pairs, min(int(settings.first_vocabulary * _GROWTH ** min(number, 60)), most)
            )
            cosines = np.concatenate([block for _, block in product_blocks(x, z)])
            if settings.centred:
                cosines = centred(cosines, x, z)
            own, other = (_crowding(Nearest.of([m], CSLS_NEIGHBOURS)) for m in (cosines, cosines.T.copy()))
            scores = cosines - own[:, None] - other + prior[: len(own), : len(other)]
            forward, backward = Nearest.of([scores], 1), Nearest.of([scores.T.copy()], 1)
            rows = forward.mutual(backward)
            columns = forward.columns[rows, 0]
            left = ~np.isin(seeds[0], rows) & ~np.isin(seeds[1], columns)
            pairs = np.append(rows, seeds[0][left]), np.append(columns, seeds[1][left])
        return pairs

    def candidates(self, pairs: StemPairs, k: int) -> Nearest:
        """The best target stems for every source stem, a block at a time."""
        size, frequency = self.settings.vocabulary, _FINAL_FREQUENCY * self.settings.frequency
        x, z = self._profiles(pairs, size)
        other = _crowding(nearest(z, x, CSLS_NEIGHBOURS))

        def scores() -> Iterator[Floats]:
            for rows, block in product_blocks(x, z):
                own = _crowding(Nearest.of([block], CSLS_NEIGHBOURS))
                yield block - own[:, None] - other + self._prior(rows, size, frequency)

        return Nearest.of(scores(), k)

    def _profiles(self, pairs: StemPairs, size: int) -> tuple[Matrix, Matrix]:
        sides = self.settings.sides
        return (
            self.source.contexts.profiles(pairs[0], sides, size),
            self.target.contexts.profiles(pairs[1], sides, size),
        )

    def _prior(self, rows: slice, size: int, frequency: float) -> Floats:
        """What spelling and frequency say of some source stems and the most frequent target stems."""
        source, target, settings = self.source.stems, self.target.stems, self.settings
        alike = likeness_grid(source.romanised[rows], target.romanised[:size])
        apart = np.abs(np.subtract.outer(source.log_shares[rows], target.log_shares[:size]))
        return np.asarray(settings.spelling * alike - frequency * apart, np.float32)


def _crowding(neighbours: Nearest) -> Floats:
    """CSLS's penalty (Conneau et al. 2018): half the mean cosine of a row's nearest neighbours."""
    return np.asarray(neighbours.values.mean(axis=1) / 2)
