"""Skip-gram embeddings for words, bigrams and trigrams."""

import logging
from dataclasses import dataclass

import numpy as np

from umtkit import _native
from umtkit.compressed import to_half_precision
from umtkit.errors import ToolkitError
from umtkit.ngrams import frequent_ngrams, ngram_keys
from umtkit.ragged import Floats, Ids, Offsets, Ragged
from umtkit.settings import Settings
from umtkit.spool import Spool
from umtkit.threads import in_threads

log = logging.getLogger(__name__)

_BLOCK_TOKENS = 2**16
_MIN_WORDS = 5
_WANTED_WORDS = 100  # If fewer words reach `min_count`, rarer words are used too.


class EmbeddingSettings(Settings):
    unigrams: int
    bigrams: int
    trigrams: int
    min_count: int
    dimensions: int
    window: int
    negatives: int
    epochs: int
    rate: float
    subsample: float  # word2vec's threshold; 0 keeps every occurrence


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A vector for each phrase. Words come first, the most frequent at the top, then bigrams and trigrams."""

    phrases: Ragged
    vectors: Floats  # [phrases, dimensions]

    def __len__(self) -> int:
        return len(self.phrases)

    def words(self) -> "Embeddings":
        count = int((self.phrases.lengths == 1).sum())
        return Embeddings(self.phrases[:count], self.vectors[:count])


def train_embeddings(text: Ragged, settings: EmbeddingSettings, seed: int, threads: int = 1) -> Embeddings:
    word_counts = text.counts()
    words = _choose_words(word_counts, settings)
    rank = np.full(len(word_counts), -1, np.int32)
    rank[words] = np.arange(len(words))
    # N-grams are counted before unknown words are removed, so that each n-gram occurs in the real text.
    ranked = Ragged.joined(Ragged(rank[block.values], block.offsets) for block in text.blocks())
    known = Ragged.joined(block.where(block.values >= 0) for block in ranked.blocks())

    phrases, counts, indexes = [words[:, None]], [word_counts[words]], {}
    limits = {2: settings.bigrams, 3: settings.trigrams}
    counted = in_threads(
        lambda n: frequent_ngrams(ranked, n, len(words), settings.min_count), limits, threads
    )
    for (order, limit), (keys, times) in zip(limits.items(), counted, strict=True):
        chosen = _most_frequent(times, limit, settings.min_count)
        indexes[order] = _native.KeyIndex(keys[chosen], sum(map(len, counts)))
        phrases.append(words[np.column_stack(np.unravel_index(keys[chosen], (len(words),) * order))])
        counts.append(times[chosen])

    def ngrams_in(block: Ragged) -> Ids:
        items = [_native.find_keys(index, ngram_keys(block, n, len(words))) for n, index in indexes.items()]
        return np.column_stack([column[block.values >= 0] for column in items])

    starting_at = Spool(np.int32, len(indexes))
    for items in in_threads(ngrams_in, ranked.blocks(_BLOCK_TOKENS), threads):
        starting_at.add(items)

    vectors = _native.train_skipgram(
        known,
        starting_at.finish(),
        _keep_probability(np.concatenate(counts), settings.subsample * len(known.values)),
        (counts[0] ** 0.75).astype(np.float32),
        **settings.model_dump(include={"dimensions", "window", "negatives", "epochs", "rate"}),
        seed=seed,
        threads=threads,
    )
    vectors = to_half_precision(vectors)
    if not np.isfinite(vectors).all():
        raise ToolkitError(f"the embeddings diverged; lower their learning rate from {settings.rate}")
    embedded = Ragged.joined(Ragged.from_lengths(b.ravel(), np.full(len(b), b.shape[1])) for b in phrases)
    return Embeddings(embedded, vectors.reshape(len(embedded), -1))


def _choose_words(counts: Offsets, settings: EmbeddingSettings) -> Ids:
    words = _most_frequent(counts, settings.unigrams, settings.min_count)
    more = _most_frequent(counts, min(settings.unigrams, _WANTED_WORDS), 1)
    if len(more) > len(words):
        log.warning("Little text: words seen under %d times get embeddings too.", settings.min_count)
        words = more
    if len(words) < _MIN_WORDS:
        raise ToolkitError(f"one language has {len(words)} distinct words; embeddings need {_MIN_WORDS}")
    return words


def _most_frequent(counts: Offsets, limit: int, min_count: int) -> Ids:
    frequent = np.flatnonzero(counts >= min_count)
    return frequent[np.argsort(-counts[frequent], kind="stable")[:limit]].astype(np.int32)


def _keep_probability(counts: Offsets, threshold: float) -> Floats:
    """word2vec's subsampling: sqrt(t / count) + t / count."""
    share = threshold / counts if threshold else np.ones(len(counts))
    return np.minimum(np.sqrt(share) + share, 1).astype(np.float32)
