import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit.ragged import Ragged
from umtkit.similarity import CPU, unit_length
from umtkit.unsupervised.phrase2vec import EmbeddingSettings, train_embeddings

SMALL = defaults(EmbeddingSettings, dimensions=20, epochs=3, min_count=3, bigrams=50, trigrams=20)


@pytest.fixture(scope="module")
def two_topics():
    """Each line uses words 10 to 19, or words 110 to 119."""
    random = np.random.default_rng(0)
    return Ragged.from_rows(random.integers(10, 20, 8) + 100 * (line % 2) for line in range(1500))


def assert_neighbours_share_the_topic(embeddings):
    assert np.bincount(embeddings.phrases.lengths).tolist() == [0, 20, 50, 20]
    topic = np.array([phrase[0] > 100 for phrase in embeddings.phrases])
    unit = unit_length(embeddings.vectors)
    nearest_words = CPU.top(unit @ unit[:20].T, 10)[0]
    assert (topic[nearest_words] == topic[:, None]).all()


@pytest.mark.parametrize("dimensions", [7, 20, 100, 300])
def test_words_and_phrases_of_one_topic_are_neighbours(two_topics, dimensions):
    settings = SMALL.model_copy(update={"dimensions": dimensions})
    assert_neighbours_share_the_topic(train_embeddings(two_topics, settings, seed=1))


@pytest.mark.parametrize("threads", [2, 5])
def test_threads_that_update_without_locks_learn_the_topics(two_topics, threads):
    assert_neighbours_share_the_topic(train_embeddings(two_topics, SMALL, seed=1, threads=threads))


def test_vectors_stay_short_in_a_long_training(two_topics):
    embeddings = train_embeddings(two_topics, SMALL.model_copy(update={"epochs": 60}), seed=1)
    assert np.linalg.norm(embeddings.vectors, axis=1).max() < 10


def test_phrases_leave_word_vectors_as_in_plain_skip_gram(two_topics):
    plain = train_embeddings(two_topics, SMALL.model_copy(update={"bigrams": 0, "trigrams": 0}), seed=1)
    assert np.array_equal(train_embeddings(two_topics, SMALL, seed=1).words().vectors, plain.vectors)
    assert not np.array_equal(train_embeddings(two_topics, SMALL, seed=2).words().vectors, plain.vectors)


def test_no_phrase_spans_an_unknown_word_or_a_line_end():
    text = Ragged.from_rows([3, 4, rare, 5, 6, 7] for rare in range(10, 30))
    settings = SMALL.model_copy(update={"unigrams": 5})
    phrases = [phrase for phrase in train_embeddings(text, settings, seed=1).phrases if len(phrase) > 1]
    assert sorted(phrases) == [[3, 4], [5, 6], [5, 6, 7], [6, 7]]
