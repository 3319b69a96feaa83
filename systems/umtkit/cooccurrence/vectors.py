"""Dense word vectors of one language, from the singular value decomposition of co-occurrence counts.

The counts are scaled as in Stratos, Collins and Hsu (2015), "Model-based Word Embeddings from Decompositions
of Count Matrices". A rare word's vector is smoothed with those of the words that are spelled like it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from umtkit.cooccurrence.counts import line_counts, window_counts
from umtkit.cooccurrence.products import (
    Matrix,
    dense_product,
    groups,
    normalise,
    of_entries,
    product,
    unit_rows,
)
from umtkit.cooccurrence.units import Units
from umtkit.ragged import Floats, Ids, Offsets, Ragged
from umtkit.settings import Settings
from umtkit.similarity import unit_length
from umtkit.text.words import has_digit, is_word

_DISTANCES = (1, 1, 0.8, 0.6, 0.5)  # the weight of each
_WINDOW = {sign * distance: weight for distance, weight in enumerate(_DISTANCES, 1) for sign in (-1, 1)}
_NEIGHBOURS = {1: 1, -1: 1, 2: 0.5, -2: 0.5}  # the weight of each offset
_CONTEXT_WORDS = 3000  # As a direct neighbour, a rarer word is represented by its last two letters.
_CONTEXT_STEM, _CONTEXT_STEMS = 6, 12_000
_BASIS_WORDS = 10_000  # The decomposition is computed from the rows of this many words.
_WORDS_PER_DIMENSION = 12  # A small text gets fewer dimensions. Only words seen `_RELIABLE` times count.
_RELIABLE = 5
_PREFIXES = {4: 0.3, 5: 0.5, 6: 0.5, 8: 0.7}  # the weight of the words that share so many first letters
_ENDING, _ENDING_WEIGHT = 3, 0.5
# A word that has this count weighs as much as the words that are spelled like it.
_MEANING_SMOOTHING, _FORM_SMOOTHING = 300, 30


class VectorSettings(Settings):
    words: int
    dimensions: int  # of each of the three kinds of context
    smoothed: bool


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Unit vectors of a text's most frequent lowercased words, and the counts of their pairs."""

    meaning: Floats  # The forms of one stem are near to each other.
    form: Floats  # Its first half is `syntax`. Its second is from a window, and is not smoothed.
    following: Matrix  # how often the word of a column comes directly after that of a row
    window: Matrix  # how often two words are near to each other

    @property
    def syntax(self) -> Floats:
        """Words that have the same neighbours or the same ending are near to each other."""
        return unit_length(self.form[:, : self.form.shape[1] // 2])


def word_vectors(text: Ragged, words: Units, settings: VectorSettings, seed: int) -> WordVectors:
    size, random = min(len(words), settings.words), np.random.default_rng(seed)
    counts, spellings = words.counts[:size], words.spellings[:size]
    dimensions = min(settings.dimensions, int((counts >= _RELIABLE).sum()) // _WORDS_PER_DIMENSION + 8)
    stem_of, stems = _context_stems(words)

    def near(column_of: Ids, width: int, weights: Mapping[int, float]) -> Matrix:
        """`column_of` has the column of each unit, and then that of the line boundary."""
        of_word = np.append(column_of[words.of_word], column_of[-1])
        return window_counts(text, words.of_word, of_word, (size, width), weights)

    def decomposed(matrix: Matrix) -> Floats:
        return _decomposed(matrix, counts, dimensions, random)

    class_of = _neighbour_classes(words)
    by_offset = (
        _scaled(near(class_of, class_of.max() + 1, {offset: 1}), weight)
        for offset, weight in _NEIGHBOURS.items()
    )
    neighbours = decomposed(unit_rows(Matrix(sparse.hstack(list(by_offset), format="csr"))))
    window = decomposed(unit_rows(_scaled(near(stem_of, stems, _WINDOW))))
    line = decomposed(unit_rows(_scaled(_in_line(text, words, size, stem_of, stems))))

    strength = float(settings.smoothed)
    prefixes = [(slice(letters), weight * strength) for letters, weight in _PREFIXES.items()]
    by_prefix = _smoother(spellings, counts, prefixes, _MEANING_SMOOTHING)
    by_ending = _smoother(
        spellings, counts, [(slice(-_ENDING, None), _ENDING_WEIGHT * strength)], _FORM_SMOOTHING
    )
    meaning = normalise(np.hstack([by_prefix(view) for view in (neighbours, window, line)]))
    form = normalise(np.hstack([by_ending(neighbours), window]))
    units = np.arange(len(words) + 1, dtype=np.int32)
    return WordVectors(meaning, form, near(units, size, {1: 1}), near(units, size, _WINDOW))


def _context_stems(words: Units) -> tuple[Ids, int]:
    """The rank of each word's stem and then of the line boundary, and how many of the stems are contexts."""
    stems = groups([*(word[:_CONTEXT_STEM] for word in words.spellings), None])
    counts = stems.T @ np.append(words.counts, 0)
    ranks = np.argsort(np.argsort(-counts, kind="stable")).astype(np.int32)
    return ranks[stems.indices], min(_CONTEXT_STEMS, max(100, int((counts >= 3).sum())), len(counts))


def _neighbour_classes(words: Units) -> Ids:
    """The column of each word as a direct neighbour, and then that of the line boundary."""
    names = ["0" if has_digit(word) else word for word in words.spellings]
    classes = groups([*names[:_CONTEXT_WORDS], *((name[-2:],) for name in names[_CONTEXT_WORDS:]), None])
    return classes.indices.astype(np.int32)


def _in_line(text: Ragged, words: Units, size: int, stem_of: Ids, stems: int) -> Matrix:
    """[size, stems]: how many uses of a word are in a line that has the stem."""
    has_stem = line_counts(text, stem_of[words.of_word], stems)
    has_stem.data[:] = 1
    return product(Matrix(line_counts(text, words.of_word, size).T), has_stem)


def _scaled(counts: Matrix, weight: float = 1) -> Matrix:
    """Divide the square root of each count by those of its row's total and its column's smoothed share.

    The matrix is changed in place.
    """
    np.sqrt(counts.data, out=counts.data)
    columns = counts.sum(axis=0) ** 0.75
    shares = columns / max(columns.sum(), 1)
    counts.data /= of_entries(counts, np.sqrt(counts.sum(axis=1)) / weight)
    counts.data /= np.sqrt(shares)[counts.indices]
    return counts


def _decomposed(matrix: Matrix, counts: Offsets, dimensions: int, random: np.random.Generator) -> Floats:
    """Centred unit vectors, by the randomised decomposition of Halko, Martinsson and Tropp (2011)."""
    weights = np.minimum(counts[:_BASIS_WORDS], 300).astype(np.float32) ** 0.25
    basis = matrix[:_BASIS_WORDS]
    basis.data = basis.data * of_entries(basis, weights)
    transposed = Matrix(basis.T)
    span = random.standard_normal((len(weights), dimensions + 20), np.float32)
    for _ in range(2):
        span = _orthonormal(dense_product(basis, dense_product(transposed, span)))
    columns = dense_product(transposed, span)
    squares, rotation = (part[..., ::-1][..., :dimensions] for part in np.linalg.eigh(columns.T @ columns))
    # Each dimension keeps the square root of its singular value.
    vectors = normalise(dense_product(matrix, columns @ (rotation * np.maximum(squares, 1e-4) ** -0.75)))
    vectors -= vectors[: _BASIS_WORDS // 2].mean(axis=0)
    return normalise(vectors)


def _orthonormal(span: Floats) -> Floats:
    """Orthonormal columns that span the same space. Those beyond its dimension are zero."""
    precise = span.astype(np.float64)
    squares, axes = (part[..., -len(span) :] for part in np.linalg.eigh(precise.T @ precise))
    lengths = np.sqrt(np.where(squares > 1e-12 * squares[-1], squares, np.inf))
    return np.asarray(precise @ (axes / lengths), np.float32)


def _smoother(
    spellings: Sequence[str], counts: Offsets, parts: Iterable[tuple[slice, float]], strength: int
) -> Callable[[Floats], Floats]:
    """For each part of the spelling, add to a word's vector the mean of the other words that share it."""
    own, share = (
        np.sqrt(np.minimum(counts, 100), dtype=np.float32),
        np.sqrt(strength / counts, dtype=np.float32),
    )
    are_words, kept = list(map(is_word, spellings)), np.ones(len(spellings), np.float32)
    members, receivers = [], []
    for letters, weight in parts:
        same = groups(word[letters] if ok else (word,) for word, ok in zip(spellings, are_words, strict=True))
        same = same[:, same.sum(axis=0) > 1]
        scale = same.sum(axis=1) * share * weight / (np.maximum(same @ (same.T @ own) - own, 0) + 3)
        kept -= scale * own  # The sum of a group includes the word itself.
        members.append(sparse.diags_array(own) @ same)
        receivers.append(sparse.diags_array(scale) @ same)
    to_groups, to_words = Matrix(sparse.hstack(members).T), Matrix(sparse.hstack(receivers))

    def smoothed(vectors: Floats) -> Floats:
        result = dense_product(to_words, dense_product(to_groups, vectors))
        result += vectors * kept[:, None]
        return normalise(result)

    return smoothed
