"""Lines of two monolingual texts that translate each other, by the margin of Artetxe and Schwenk (2019)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from umtkit.cooccurrence.products import Matrix, nearest, unit_rows
from umtkit.cooccurrence.units import stem
from umtkit.ragged import Ids, Ragged
from umtkit.settings import Settings
from umtkit.text.preprocess import Bitext

_NEIGHBOURS = 4
_STEM = 6
_MOST_UNEQUAL, _SLACK = 1.5, 3  # the ratio of a pair's lengths, each with that many tokens added


class MiningSettings(Settings):
    lines: int  # of each text; the time grows with the square
    cosine: float
    margin: float


def mine(forward: Bitext, backward: Bitext, spellings: Sequence[str], settings: MiningSettings) -> Bitext:
    """Pairs of `forward`'s sources and `backward`'s. Each bitext is a real text and its translation.

    Two lines are compared in both languages, as bags of stems weighted by their rarity.
    """
    source, target, size = forward.source, backward.source, settings.lines
    if not size:
        return Bitext(source[:0], target[:0])
    numbers = dict[str, int]()
    stems = np.array([numbers.setdefault(stem(word, _STEM), len(numbers)) for word in spellings], np.int32)
    x_own, z_other = _bags(source[:size], backward.target[:size], stems)
    x_other, z_own = _bags(forward.target[:size], target[:size], stems)
    x, z = (Matrix(sparse.hstack(both, format="csr")) for both in ((x_own, x_other), (z_other, z_own)))
    there, back = nearest(x, z, _NEIGHBOURS), nearest(z, x, _NEIGHBOURS)
    rows = there.mutual(back)
    columns, cosines = there.columns[rows, 0], there.values[rows, 0]
    usual = (there.values[rows].mean(axis=1) + back.values[columns].mean(axis=1)) / 2
    ratio = (forward.target.lengths[rows] + _SLACK) / (target.lengths[columns] + _SLACK)
    kept = cosines >= np.maximum(settings.cosine, settings.margin * usual)
    kept &= np.maximum(ratio, 1 / ratio) < _MOST_UNEQUAL
    return Bitext(source[rows[kept]], target[columns[kept]])


def _bags(first: Ragged, second: Ragged, stems: Ids) -> tuple[Matrix, Matrix]:
    def bag(text: Ragged) -> Matrix:
        lines = np.repeat(np.arange(len(text), dtype=np.int32), text.lengths)
        ones = np.ones(len(lines), np.float32)
        return Matrix((ones, (lines, stems[text.values])), shape=(len(text), stems.max() + 1)).sqrt()

    bags = bag(first), bag(second)
    lines_with = sum(np.bincount(own.indices, minlength=own.shape[1]) for own in bags)
    rarity = sparse.diags_array(np.log((len(first) + len(second) + 1) / (lines_with + 1), dtype=np.float32))
    return unit_rows(bags[0] @ rarity, 0.5**0.5), unit_rows(bags[1] @ rarity, 0.5**0.5)
