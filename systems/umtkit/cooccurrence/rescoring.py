"""Evidence for a candidate translation that comes from a first estimate of all the other translations."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from umtkit.cooccurrence.mapping import Mapper
from umtkit.cooccurrence.products import Matrix, groups, of_entries, paired_products, product, unit_rows
from umtkit.cooccurrence.units import Units
from umtkit.ragged import Floats, Ids

_SURE, _SURE_COUNT = 0.4, 5  # The spaces are fitted again on pairs with this probability and count.
_LIKELY = 0.1  # A context is translated by the candidates that have this probability.
_ENDING, _SOURCE_STEM, _STEM = 2, 6, 5  # letters
_PMI_SHIFT = 0.5
_CONTEXTS = 300  # of each word; the others are the weakest


@dataclass(frozen=True, eq=False)
class Estimate:
    """Source word `f[i]` translates as target word `e[i]` with probability `p[i]`. `f` is sorted."""

    f: Ids
    e: Ids
    p: Floats


@dataclass(frozen=True, eq=False)
class Rescorer:
    """Its cached properties are the same for every estimate."""

    mapper: Mapper

    def features(self, estimate: Estimate) -> dict[str, Floats]:
        source, target = self.mapper.source.units, self.mapper.target.units
        f, e, p = estimate.f, estimate.e, estimate.p
        sure = (p > _SURE) & (np.minimum(source.counts[f], target.counts[e]) >= _SURE_COUNT)
        spaces = self.mapper.spaces((f[sure], e[sure]))
        return {
            "meaning": next(spaces).scores(f, e),
            "form": next(spaces).scores(f, e),
            **self._translated_contexts(estimate),
            **_agreement(estimate, source, target),
        }

    def _translated_contexts(self, estimate: Estimate) -> dict[str, Floats]:
        """The cosine of two words' context counts, after the source's contexts are translated."""
        source, f, e, likely = self.mapper.source.vectors, estimate.f, estimate.e, estimate.p > _LIKELY
        source_stems, target_stems = self._stems
        shape = source_stems.shape[0], target_stems.shape[0]
        lexicon = product(Matrix((estimate.p[likely], (f[likely], e[likely])), shape=shape), target_stems)
        of_stems, pairs = np.unique(
            source_stems.indices[f].astype(np.int64) << 32 | target_stems.indices[e], return_inverse=True
        )
        z_window, z_sides = self._target_contexts
        near = paired_products(
            _window(source_stems, source.window, lexicon),
            (of_stems >> 32).astype(np.int32),
            z_window,
            of_stems.astype(np.int32),
        )
        neighbours = paired_products(_sides(source.following, lexicon), f, z_sides, e)
        return {"contexts": near[pairs], "neighbours": neighbours / np.float32(2)}

    @cached_property
    def _stems(self) -> tuple[Matrix, Matrix]:
        return (
            groups(word[:_SOURCE_STEM] for word in self.mapper.source.units.spellings),
            groups(word[:_STEM] for word in self.mapper.target.units.spellings),
        )

    @cached_property
    def _target_contexts(self) -> tuple[Matrix, Matrix]:
        target, stems = self.mapper.target.vectors, self._stems[1]
        return _window(stems, target.window, stems), _sides(target.following, stems)


def _window(stems: Matrix, window: Matrix, columns: Matrix) -> Matrix:
    return _associations(product(product(Matrix(stems.T), window), columns))


def _sides(following: Matrix, columns: Matrix) -> Matrix:
    both = [_associations(product(side, columns), shift=-1) for side in (following, Matrix(following.T))]
    return Matrix(sparse.hstack(both, format="csr"))


def _associations(counts: Matrix, shift: float = _PMI_SHIFT) -> Matrix:
    """Unit vectors of positive pointwise mutual information, which is discounted for small counts.

    `counts` is overwritten.
    """
    shares = counts.sum(axis=0) ** 0.75
    shares /= max(shares.sum(), 1)
    values = of_entries(counts, counts.sum(axis=1))
    values *= shares[counts.indices]
    np.log(np.divide(counts.data, values, out=values), out=values)
    values -= shift
    np.maximum(values, 0, out=values)
    counts.data /= counts.data + 2
    values *= np.sqrt(counts.data, out=counts.data)
    counts.data = values
    for row in np.flatnonzero(np.diff(counts.indptr) > _CONTEXTS).tolist():
        own = values[counts.indptr[row] : counts.indptr[row + 1]]
        own *= own >= np.partition(own, -_CONTEXTS)[-_CONTEXTS]
    counts.eliminate_zeros()
    return unit_rows(counts.copy())  # Only a copy frees the memory of the dropped entries.


def _agreement(estimate: Estimate, source: Units, target: Units) -> dict[str, Floats]:
    """Whether other words take the translation, have the same pair of endings, or share both stems."""
    f, e, p = estimate.f, estimate.e, estimate.p
    produced = p * np.exp(source.log_shares[f])
    by_others = np.maximum(np.bincount(e, produced)[e] - produced, 0)

    f_endings = _numbered(word[-_ENDING:] for word in source.spellings)[f]
    e_endings = _numbered(word[-_ENDING:] for word in target.spellings)[e]
    expected = np.bincount(f_endings, p)[f_endings] * np.bincount(e_endings, p)[e_endings] / max(p.sum(), 1)
    together = np.maximum(_totals(f_endings, e_endings, p) - p, 0)

    f_stems, e_stems = (_numbered(word[:_STEM] for word in side.spellings) for side in (source, target))
    weights = np.sqrt(np.minimum(source.counts, 100))
    weighted, of_others = p * weights[f], np.bincount(f_stems, weights)[f_stems] - weights
    of_relatives = _totals(f_stems[f], e_stems[e], weighted) - _totals(f, e_stems[e], weighted)
    return {
        "taken": np.log(by_others / np.exp(target.log_shares[e]) + 0.2),
        "endings": np.log((together + 2) / (expected + 2)),
        "relatives": np.sqrt(np.maximum(of_relatives, 0) / (of_others[f] + 2)),
    }


def _numbered(keys: Iterable[str]) -> Ids:
    return groups(keys).indices.astype(np.int32)


def _totals(first: Ids, second: Ids, values: Floats) -> Floats:
    """For each row, the sum of the values of all rows with the same two keys."""
    same = np.unique(first.astype(np.int64) << 32 | second, return_inverse=True)[1]
    return np.asarray(np.bincount(same, values)[same], np.float32)
