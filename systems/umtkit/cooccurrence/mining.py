"""Mining parallel lines from two monolingual texts, with the margin of Artetxe and Schwenk (2019)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from umtkit.cooccurrence.products import Matrix, Pairs, nearest, unit_rows
from umtkit.ragged import Ids, Ragged
from umtkit.settings import Settings
from umtkit.text.casing import DEFAULT_CASINGS, Casing, Casings
from umtkit.text.preprocess import Bitext
from umtkit.text.words import stem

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
    source_stems, target_stems = (_stems(spellings, casing) for casing in casings)
    x_real, z_translated = _bags(source[:size], backward.target[:size], source_stems)
    x_translated, z_real = _bags(forward.target[:size], target[:size], target_stems)
    x, z = (
        Matrix(sparse.hstack(both, format="csr")) for both in ((x_real, x_translated), (z_translated, z_real))
    )
    of_source = nearest(x, z, _NEIGHBOURS)
    rows = np.flatnonzero(of_source.values[:, 0] >= settings.cosine)
    if not len(rows):
        return none, none
    # Only the lines that are some line's close match are searched from.
    matched, places = np.unique(of_source.columns[rows, 0], return_inverse=True)
    of_target = nearest(z[matched], x, _NEIGHBOURS)
    mutual = of_target.columns[places, 0] == rows
    rows, places = rows[mutual], places[mutual]
    columns, cosines = matched[places], of_source.values[rows, 0]
    neighbour_mean = (of_source.values[rows].mean(axis=1) + of_target.values[places].mean(axis=1)) / 2
    ratio = (forward.target.lengths[rows] + _LENGTH_SMOOTHING) / (target.lengths[columns] + _LENGTH_SMOOTHING)
    kept = cosines >= settings.margin * neighbour_mean
    kept &= np.maximum(ratio, 1 / ratio) < _MAX_LENGTH_RATIO
    return rows[kept].astype(np.int32), columns[kept].astype(np.int32)


def _stems(spellings: Sequence[str], casing: Casing) -> Ids:
    numbers = dict[str, int]()
    stems = (stem(word, _STEM_LENGTH, casing) for word in spellings)
    return np.array([numbers.setdefault(unit, len(numbers)) for unit in stems], np.int32)


def _bags(first: Ragged, second: Ragged, stems: Ids) -> tuple[Matrix, Matrix]:
    def bag(text: Ragged) -> Matrix:
        lines = np.repeat(np.arange(len(text), dtype=np.int32), text.lengths)
        ones = np.ones(len(lines), np.float32)
        return Matrix((ones, (lines, stems[text.values])), shape=(len(text), stems.max() + 1)).sqrt()

    bags = bag(first), bag(second)
    lines_with = sum(np.bincount(matrix.indices, minlength=matrix.shape[1]) for matrix in bags)
    idf = sparse.diags_array(np.log((len(first) + len(second) + 1) / (lines_with + 1), dtype=np.float32))
    return unit_rows(bags[0] @ idf, 0.5**0.5), unit_rows(bags[1] @ idf, 0.5**0.5)
