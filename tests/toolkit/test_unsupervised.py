import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import ortho_group

from umtkit.ragged import Ragged
from umtkit.unsupervised.induction import InductionSettings, fit_temperature, induce_tables
from umtkit.unsupervised.phrase2vec import Embeddings, EmbeddingSettings, phrase2vec
from umtkit.unsupervised.similarity import CPU, unit_length
from umtkit.unsupervised.vecmap import MappingSettings, SharedSpace, vecmap
from umtkit.vocabulary import Vocabulary

SMALL = EmbeddingSettings(dimensions=20, epochs=3, min_count=3, bigrams=50, trigrams=20)


def vectors(seed, rows, columns=12):
    return unit_length(np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32))


def words(ids, rows):
    return Embeddings(Ragged.from_rows(np.asarray(ids)[:, None]), rows.astype(np.float32))


@pytest.fixture(scope="module")
def two_topics():
    """Each line uses words 10 to 19, or words 110 to 119."""
    random = np.random.default_rng(0)
    return Ragged.from_rows(random.integers(10, 20, 8) + 100 * (line % 2) for line in range(1500))


@pytest.mark.parametrize("dimensions", [7, 20, 100, 300])
def test_words_and_phrases_of_one_topic_lie_together(two_topics, dimensions):
    embeddings = phrase2vec(two_topics, SMALL.model_copy(update={"dimensions": dimensions}), seed=1)
    assert np.bincount(embeddings.phrases.lengths).tolist() == [0, 20, 50, 20]
    topic = np.array([phrase[0] > 100 for phrase in embeddings.phrases])
    unit = unit_length(embeddings.vectors)
    nearest_words = CPU.top(unit @ unit[:20].T, 10)[0]
    assert (topic[nearest_words] == topic[:, None]).all()


def test_vectors_stay_short_in_a_long_training(two_topics):
    embeddings = phrase2vec(two_topics, SMALL.model_copy(update={"epochs": 60}), seed=1)
    assert np.linalg.norm(embeddings.vectors, axis=1).max() < 10


def test_phrases_leave_word_vectors_as_in_plain_skip_gram(two_topics):
    plain = phrase2vec(two_topics, SMALL.model_copy(update={"bigrams": 0, "trigrams": 0}), seed=1)
    assert np.array_equal(phrase2vec(two_topics, SMALL, seed=1).words().vectors, plain.vectors)
    assert not np.array_equal(phrase2vec(two_topics, SMALL, seed=2).words().vectors, plain.vectors)


def test_no_phrase_spans_an_unknown_word_or_a_line_end():
    text = Ragged.from_rows([3, 4, rare, 5, 6, 7] for rare in range(10, 30))
    settings = SMALL.model_copy(update={"unigrams": 5})
    phrases = [phrase for phrase in phrase2vec(text, settings, seed=1).phrases if len(phrase) > 1]
    assert sorted(phrases) == [[3, 4], [5, 6], [5, 6, 7], [6, 7]]


@pytest.mark.parametrize("held", [0, 10**6])
def test_csls_equals_its_definition(monkeypatch, held):
    monkeypatch.setattr("umtkit.unsupervised.similarity._HELD_CELLS", held)
    monkeypatch.setattr("umtkit.unsupervised.similarity._BLOCK_CELLS", 1)
    x, z = vectors(1, 700), vectors(2, 145)
    similarity = x @ z.T
    around_x, around_z = (np.sort(s)[:, -10:].mean(axis=1) for s in (similarity, similarity.T))
    csls = 2 * similarity - around_x[:, None] - around_z
    forward, backward, objective = CPU.matches(x, z)
    assert (forward.tolist(), backward.tolist()) == (
        csls.argmax(axis=1).tolist(),
        csls.argmax(axis=0).tolist(),
    )
    assert objective == pytest.approx((similarity.max(axis=0).mean() + similarity.max(axis=1).mean()) / 2)


def test_dropout_keeps_each_score_with_the_given_probability():
    same, rising = np.ones((20_000, 1), np.float32), np.linspace(0.1, 1, 40, dtype=np.float32)[:, None]
    for matches in (CPU.matches(same, rising, 0.25, 1)[0], CPU.matches(rising, same, 0.25, 1)[1]):
        shares = np.bincount(matches) / len(same)
        assert shares[-3:] == pytest.approx([0.25 * 0.75**2, 0.25 * 0.75, 0.25], abs=0.01)


@pytest.mark.parametrize(("seed", "identical"), [("unsupervised", 0), ("identical", 15), ("identical", 0)])
def test_mapping_undoes_a_rotation_and_a_shuffle(seed, identical):
    source_ids = np.arange(3, 303)
    target_ids = np.where(source_ids < 3 + identical, source_ids, source_ids + 1000)
    x, order = vectors(1, 300) * np.linspace(0.3, 1, 12), np.random.default_rng(0).permutation(300)
    z = x @ ortho_group.rvs(12, random_state=1) + 0.005 * vectors(2, 300)
    settings = MappingSettings(seed=seed, patience=3)
    space = vecmap(words(source_ids, x), words(target_ids[order], z[order]), settings, seed=1)
    assert space.lexicon() == dict(zip(source_ids, target_ids, strict=True))


def test_the_temperature_is_the_minimum_of_its_loss():
    x = vectors(1, 200)
    z = unit_length(x + 0.7 * vectors(2, 200))

    def loss(temperature):
        return -sum(
            log_softmax(s.T[s.argmax(axis=1)] / temperature, axis=1).diagonal().mean()
            for s in (x @ z.T, z @ x.T)
        )

    best = min(np.geomspace(0.005, 1, 400), key=loss)
    assert 0.005 < best < 0.5
    space = SharedSpace(words(range(200), x), words(range(200), z))
    assert fit_temperature(space, seed=1) == pytest.approx(best, rel=0.03)


def test_induced_scores_equal_their_formulas():
    vocabulary = Vocabulary()
    source = Embeddings(vocabulary.encode([["table"], ["rouge"], ["table", "rouge"]]), vectors(1, 3))
    target = Embeddings(
        vocabulary.encode([["red"], ["tables"], ["a"], ["a", "red", "tables"]]), vectors(2, 4)
    )
    space = SharedSpace(source, target)
    tables = induce_tables(space, vocabulary, InductionSettings(spelling=True), seed=1)

    logits = source.vectors @ target.vectors.T / fit_temperature(space, seed=1)
    f_given_e, e_given_f = (
        np.maximum(log_softmax(logits[:2, :3], axis=axis), np.log(0.001)) for axis in (0, 1)
    )
    expected = [
        log_softmax(logits, axis=0)[2, 3],
        f_given_e.max(axis=1).sum(),
        log_softmax(logits, axis=1)[2, 3],
        e_given_f.max(axis=0).sum(),
        np.log(5 / 6 * 0.3),
        np.log(0.3 * 0.3 * 5 / 6),
    ]
    forward, backward = (
        t.scores[(np.repeat(t.sources.lengths, np.diff(t.first)) > 1) & (t.targets.lengths > 1)][0]
        for t in vars(tables).values()
    )
    assert forward == pytest.approx(np.maximum(expected, -100), abs=1e-3)
    assert backward == pytest.approx(forward[[2, 3, 0, 1, 5, 4]], abs=1e-3)
