"""Skip-gram embeddings for words, bigrams and trigrams."""

import logging
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from umtkit import _native
from umtkit.errors import ToolkitError
from umtkit.ngrams import count_ngrams
from umtkit.ragged import Floats, Ids, Offsets, Ragged
from umtkit.settings import Settings

log = logging.getLogger(__name__)

_FEWEST_WORDS = 5
_WANTED_WORDS = 100  # under this many, the count threshold gives way


class EmbeddingSettings(Settings):
    unigrams: PositiveInt = 200_000
    bigrams: NonNegativeInt = 400_000
    trigrams: NonNegativeInt = 400_000
    min_count: PositiveInt = 10
    dimensions: PositiveInt = 300
    window: PositiveInt = 5
    negatives: PositiveInt = 10
    epochs: PositiveInt = 5
    rate: PositiveFloat = 0.025
    subsample: NonNegativeFloat = 0.0  # word2vec's threshold; 0 keeps every occurrence


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Words by falling frequency, then bigrams, then trigrams."""

    phrases: Ragged
    vectors: Floats  # [phrases, dimensions]

    def __len__(self) -> int:
        return len(self.phrases)

    def words(self) -> "Embeddings":
        count = int((self.phrases.lengths == 1).sum())
        return Embeddings(self.phrases[:count], self.vectors[:count])


def phrase2vec(text: Ragged, settings: EmbeddingSettings, seed: int, threads: int = 1) -> Embeddings:
    words = _choose_words(text, settings)
    rank = np.full(text.values.max() + 1, -1, np.int32)
    rank[words] = np.arange(len(words))
    ranked = Ragged(rank[text.values], text.offsets)
    known = ranked.where(ranked.values >= 0)

    # N-grams are counted with the gaps of unknown words in place, so that each is a phrase of the real text.
    with_gaps = Ragged(np.where(ranked.values >= 0, ranked.values, np.int32(len(words))), text.offsets)
    unigrams, *longer = count_ngrams(with_gaps, 3, len(words) + 1)
    phrases, counts, starting_at = [words[:, None]], [unigrams.count[:-1]], []
    spelled = unigrams.word[:, None]
    for extra, (ngrams, limit) in enumerate(
        zip(longer, (settings.bigrams, settings.trigrams), strict=True), 1
    ):
        spelled = np.column_stack([spelled[ngrams.prefix], ngrams.word])
        chosen = _most_frequent(ngrams.count * (spelled < len(words)).all(axis=1), limit, settings.min_count)
        item = np.full(len(spelled) + 1, -1, np.int32)  # the spare element answers for "no n-gram"
        item[chosen] = sum(map(len, counts)) + np.arange(len(chosen))
        starting_at.append(np.roll(item[ngrams.ending_at], -extra)[ranked.values >= 0])
        phrases.append(words[spelled[chosen]])
        counts.append(ngrams.count[chosen])

    vectors = _native.train_skipgram(
        known,
        np.column_stack(starting_at),
        _keep_probability(np.concatenate(counts), settings.subsample * len(known.values)),
        (counts[0] ** 0.75).astype(np.float32),
        **settings.model_dump(include={"dimensions", "window", "negatives", "epochs", "rate"}),
        seed=seed,
        threads=threads,
    )
    if not np.isfinite(vectors).all():
        raise ToolkitError(f"the embeddings diverged; lower their learning rate from {settings.rate}")
    items = Ragged.from_rows(row for block in phrases for row in block.tolist())
    return Embeddings(items, vectors.reshape(len(items), -1))


def _choose_words(text: Ragged, settings: EmbeddingSettings) -> Ids:
    counts = np.bincount(text.values)
    words = _most_frequent(counts, settings.unigrams, settings.min_count)
    more = _most_frequent(counts, min(settings.unigrams, _WANTED_WORDS), 1)
    if len(more) > len(words):
        log.warning("Little text: words seen under %d times get embeddings too.", settings.min_count)
        words = more
    if len(words) < _FEWEST_WORDS:
        raise ToolkitError(f"one language has {len(words)} distinct words; embeddings need {_FEWEST_WORDS}")
    return words


def _most_frequent(counts: Offsets, limit: int, min_count: int) -> Ids:
    frequent = np.flatnonzero(counts >= min_count)
    return frequent[np.argsort(-counts[frequent], kind="stable")[:limit]].astype(np.int32)


def _keep_probability(counts: Offsets, threshold: float) -> Floats:
    """word2vec's subsampling: sqrt(t / count) + t / count."""
    share = threshold / counts if threshold else np.ones(len(counts))
    return np.minimum(np.sqrt(share) + share, 1).astype(np.float32)
