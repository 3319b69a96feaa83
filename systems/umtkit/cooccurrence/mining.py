"""Mining parallel lines from two monolingual texts, with the margin of Artetxe and Schwenk (2019)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from umtkit.cooccurrence.counts import line_counts
from umtkit.cooccurrence.products import Matrix, Pairs, may_reach, nearest, unit_rows, with_values
from umtkit.cooccurrence.units import Units
from umtkit.ragged import Ragged
from umtkit.settings import Settings
from umtkit.text.casing import DEFAULT_CASINGS, Casing, Casings
from umtkit.text.preprocess import Bitext

_NEIGHBOURS = 4
_STEM_LENGTH = 6
_MAX_LENGTH_RATIO = 1.5
_LENGTH_SMOOTHING = 3  # tokens added to both lengths before their ratio is taken


class MiningSettings(Settings):
    lines: int  # of each text; the time grows with the square
    cosine: float
    margin: float


def mine(
    forward: Bitext,
    backward: Bitext,
    spellings: Sequence[str],
    settings: MiningSettings,
    casings: Casings = DEFAULT_CASINGS,
) -> Bitext:
    """The lines that `mine_rows` pairs."""
    rows, columns = mine_rows(forward, backward, spellings, settings, casings)
    return Bitext(forward.source[rows], backward.source[columns])


def mine_rows(
    forward: Bitext, backward: Bitext, spellings: Sequence[str], settings: MiningSettings, casings: Casings
) -> Pairs:
    """Pair lines of `forward.source` with lines of `backward.source`, and return their numbers.

    Each bitext is a real text and its machine translation. Two lines are compared in both languages, as bags
    of stems weighted by inverse document frequency.
    """
    source, target, size = forward.source, backward.source, settings.lines
    none = np.zeros(0, np.int32)
    if not size:
        return none, none
    x_real, z_translated = _bags(source[:size], backward.target[:size], spellings, casings[0])
    x_translated, z_real = _bags(forward.target[:size], target[:size], spellings, casings[1])
    x, z = (
        Matrix(sparse.hstack(both, format="csr")) for both in ((x_real, x_translated), (z_translated, z_real))
    )
    searched = may_reach(x, z, settings.cosine)
    if not len(searched):
        return none, none
    of_source = nearest(x[searched], z, _NEIGHBOURS)
    close = np.flatnonzero(of_source.values[:, 0] >= settings.cosine)
    if not len(close):
        return none, none
    # Only the lines that are some line's close match are searched from.
    matched, places = np.unique(of_source.columns[close, 0], return_inverse=True)
    of_target = nearest(z[matched], x, _NEIGHBOURS)
    mutual = of_target.columns[places, 0] == searched[close]
    close, places = close[mutual], places[mutual]
    rows, columns, cosines = searched[close], matched[places], of_source.values[close, 0]
    neighbour_mean = (of_source.values[close].mean(axis=1) + of_target.values[places].mean(axis=1)) / 2
    ratio = (forward.target.lengths[rows] + _LENGTH_SMOOTHING) / (target.lengths[columns] + _LENGTH_SMOOTHING)
    kept = cosines >= settings.margin * neighbour_mean
    kept &= np.maximum(ratio, 1 / ratio) < _MAX_LENGTH_RATIO
    return rows[kept].astype(np.int32), columns[kept].astype(np.int32)


def _bags(first: Ragged, second: Ragged, spellings: Sequence[str], casing: Casing) -> tuple[Matrix, Matrix]:
    stems = Units.of(Ragged.joined([first, second]), spellings, _STEM_LENGTH, casing)
    bags = [line_counts(text, stems.of_word, len(stems)) for text in (first, second)]
    lines_with = sum(np.bincount(matrix.indices, minlength=matrix.shape[1]) for matrix in bags)
    idf = np.log((len(first) + len(second) + 1) / (lines_with + 1), dtype=np.float32)
    x, z = (unit_rows(with_values(bag, np.sqrt(bag.data) * idf[bag.indices]), 0.5**0.5) for bag in bags)
    return x, z
