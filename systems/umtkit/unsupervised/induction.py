"""A phrase table from a shared embedding space: p(e|f) is a softmax of cos(e, f) / temperature."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from umtkit import _native, stats
from umtkit.compressed import to_half_precision
from umtkit.errors import ToolkitError
from umtkit.ragged import Floats, Ids, Offsets
from umtkit.settings import Settings
from umtkit.similarity import CPU, Backend, Block
from umtkit.smt.phrase_table import PhraseTable
from umtkit.unsupervised.phrase2vec import Embeddings
from umtkit.unsupervised.vecmap import SharedSpace
from umtkit.vocabulary import Vocabulary

_TEMPERATURE_RANGE = (0.005, 1)
_TEMPERATURE_SAMPLE = 1_000
_WORD_FLOOR, _SPELLING_FLOOR = 0.001, 0.3
_BLOCK_ENTRIES = 20_000
_MAX_STORED_CELLS = 2**24  # More similarities than this are computed again for each temperature.


class InductionSettings(Settings):
    candidates: int
    spelling: bool  # Add the two spelling scores of Artetxe, Labaka and Agirre (2019).


@dataclass(frozen=True, eq=False)
class InducedTables:
    forward: PhraseTable
    backward: PhraseTable


@dataclass(frozen=True)
class _Neighbours:
    """One language's nearest neighbours in the other, and the log denominators of its softmaxes."""

    embeddings: Embeddings
    nearest: Ids  # [phrases, candidates]
    cosine: Floats  # [phrases, candidates]
    partition: Floats  # [phrases]
    word_partition: Floats  # [words]
    word_rows: Ids  # [phrases, 3]: the embedding row of each word, or -1 past the end
    spellings: NDArray[np.object_]  # [words]


def induce_tables(
    space: SharedSpace, vocabulary: Vocabulary, settings: InductionSettings, seed: int, backend: Backend = CPU
) -> InducedTables:
    _require_unit_length(space)
    temperature = fit_temperature(space, seed, backend)
    stats.count("temperature", temperature)
    source, target = (
        _neighbours(view, vocabulary.spellings(), temperature, settings.candidates, backend)
        for view in (space, space.reversed())
    )
    return InducedTables(
        _table(source, target, temperature, settings.spelling),
        _table(target, source, temperature, settings.spelling),
    )


def _require_unit_length(space: SharedSpace) -> None:
    """Dot products are used as cosines here, and the space can come from a user's own mapping."""
    for vectors in (space.source.vectors, space.target.vectors):
        squares = np.einsum("ij,ij->i", vectors, vectors)
        if not np.allclose(squares[squares != 0], 1, atol=0.01):
            raise ToolkitError(
                "the mapping's vectors must have unit length; pass them through umtkit.similarity.unit_length"
            )


def fit_temperature(space: SharedSpace, seed: int, backend: Backend = CPU) -> float:
    """The temperature under which a phrase is likeliest, given its nearest neighbour in the other language.

    The loss has one minimum, which is searched for until convergence. monoses takes a fixed number of
    gradient steps instead, which leaves the table of a small vocabulary almost flat.
    """
    from scipy.optimize import minimize_scalar  # It is slow to import, and lexicon reruns do not need it.

    random = np.random.default_rng(seed)
    terms = []
    for view in (space, space.reversed()):
        source, target = view.source.vectors, view.target.vectors
        sample = source[random.permutation(len(source))[:_TEMPERATURE_SAMPLE]]
        nearest = np.concatenate([backend.top(block, 1)[0] for block in backend.blocks(sample, target)])
        neighbours = target[nearest[:, 0]]
        small = len(neighbours) * len(source) <= _MAX_STORED_CELLS
        stored = list(backend.blocks(neighbours, source)) if small else None
        terms.append((float((sample * neighbours).sum(axis=1).mean()), neighbours, source, stored))

    def loss(log_temperature: float) -> float:
        temperature, total = math.exp(log_temperature), 0.0
        for cosine, neighbours, source, stored in terms:
            blocks = stored or backend.blocks(neighbours, source)
            partitions = np.concatenate([backend.log_partition(block, temperature) for block in blocks])
            total += float(partitions.mean(dtype=np.float64)) - cosine / temperature
        return total

    low, high = map(math.log, _TEMPERATURE_RANGE)
    return math.exp(minimize_scalar(loss, bounds=(low, high), method="bounded", options={"xatol": 1e-2}).x)


def _neighbours(
    space: SharedSpace, spellings: Sequence[str], temperature: float, candidates: int, backend: Backend
) -> _Neighbours:
    source, words = space.source, space.source.words()
    target_words = len(space.target.words())

    def search(block: Block) -> tuple[Ids, Floats, Floats, Floats]:
        over_words = backend.log_partition(block[:, :target_words], temperature)
        return *backend.top(block, candidates), backend.log_partition(block, temperature), over_words

    results = map(search, backend.blocks(source.vectors, space.target.vectors))
    nearest, cosine, partition, word_partition = map(np.concatenate, zip(*results, strict=True))
    row_of_word = np.full(len(spellings) + 1, -1, np.int32)  # The extra element is for the padding, -1.
    row_of_word[words.phrases.values] = np.arange(len(words))
    return _Neighbours(
        source,
        nearest,
        cosine,
        partition,
        word_partition=word_partition[: len(words)],
        word_rows=row_of_word[source.phrases.padded()],
        spellings=np.array(spellings, object)[words.phrases.values],
    )


def _table(f: _Neighbours, e: _Neighbours, temperature: float, spelling: bool) -> PhraseTable:
    candidates = f.nearest.shape[1]
    keys = _native.hash_rows(f.embeddings.phrases)

    def part(rows: Offsets) -> PhraseTable:
        sources, targets = np.repeat(rows, candidates), f.nearest[rows].ravel()
        logits = f.cosine[rows].ravel() / temperature
        f_lex, e_lex, *spelling_scores = _word_scores(
            f, f.word_rows[sources], e, e.word_rows[targets], temperature, spelling
        )
        scores = np.column_stack(
            [logits - e.partition[targets], f_lex, logits - f.partition[sources], e_lex, *spelling_scores]
        )
        return PhraseTable(
            keys=keys[rows],
            sources=f.embeddings.phrases[rows],
            first=np.arange(len(rows) + 1, dtype=np.int64) * candidates,
            targets=e.embeddings.phrases[targets],
            scores=to_half_precision(np.maximum(scores, -100)),
            reordering=np.empty((len(scores), 0), np.float32),
        )

    parts = min(len(keys), f.nearest.size // _BLOCK_ENTRIES + 1)
    return PhraseTable.joined(map(part, np.array_split(np.argsort(keys), parts)))


def _word_scores(
    f: _Neighbours, f_rows: Ids, e: _Neighbours, e_rows: Ids, temperature: float, spelling: bool
) -> Floats:
    """[2 or 4, entries]: the logs of lex(f|e) and lex(e|f), then of the two spelling scores.

    Each score is a product over the words of one phrase: each word's best value with a word of the other.
    """
    # [entries, source words, target words]: false where either word is padding
    is_word_pair = (f_rows >= 0)[:, :, None] & (e_rows >= 0)[:, None, :]
    keys = (f_rows.astype(np.int64)[:, :, None] * len(e.spellings) + e_rows[:, None, :])[is_word_pair]
    distinct, pair = np.unique(keys, return_inverse=True)
    f_words, e_words = np.divmod(distinct, len(e.spellings))

    def product_of_best(log_values: Floats, floor: float, of_source: bool) -> Floats:
        grid = np.full(is_word_pair.shape, math.log(floor), np.float32)
        grid[is_word_pair] = np.maximum(log_values, math.log(floor))[pair]
        best = grid.max(axis=2 if of_source else 1)
        return np.asarray(best.sum(axis=1, where=(f_rows if of_source else e_rows) >= 0))

    logits = np.einsum("ij,ij->i", f.embeddings.vectors[f_words], e.embeddings.vectors[e_words]) / temperature
    scores = [
        product_of_best(logits - e.word_partition[e_words], _WORD_FLOOR, of_source=True),
        product_of_best(logits - f.word_partition[f_words], _WORD_FLOOR, of_source=False),
    ]
    if spelling:
        similarity = cpdist(
            f.spellings[f_words], e.spellings[e_words], scorer=Levenshtein.normalized_similarity
        )
        log_similarity = np.log(np.maximum(similarity, _SPELLING_FLOOR))
        scores += [product_of_best(log_similarity, _SPELLING_FLOOR, of_source) for of_source in (True, False)]
    return np.stack(scores)
