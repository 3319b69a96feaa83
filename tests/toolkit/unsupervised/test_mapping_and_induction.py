import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import ortho_group
from tests.toolkit.defaults import defaults

from umtkit.errors import ToolkitError
from umtkit.ragged import Ragged
from umtkit.similarity import unit_length
from umtkit.unsupervised.induction import InductionSettings, fit_temperature, induce_tables
from umtkit.unsupervised.phrase2vec import Embeddings
from umtkit.unsupervised.vecmap import MappingSettings, SharedSpace, map_embeddings
from umtkit.vocabulary import Vocabulary


def vectors(seed, rows, columns=12):
    return unit_length(np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32))


def words(ids, rows):
    return Embeddings(Ragged.from_rows(np.asarray(ids)[:, None]), rows.astype(np.float32))


@pytest.mark.parametrize(("seed", "identical"), [("unsupervised", 0), ("identical", 15), ("identical", 0)])
def test_mapping_undoes_a_rotation_and_a_shuffle(seed, identical):
    source_ids = np.arange(3, 303)
    target_ids = np.where(source_ids < 3 + identical, source_ids, source_ids + 1000)
    x, order = vectors(1, 300) * np.linspace(0.3, 1, 12), np.random.default_rng(0).permutation(300)
    z = x @ ortho_group.rvs(12, random_state=1) + 0.005 * vectors(2, 300)
    settings = defaults(MappingSettings, seed=seed, patience=3)
    space = map_embeddings(words(source_ids, x), words(target_ids[order], z[order]), settings, seed=1)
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
    tables = induce_tables(space, vocabulary, defaults(InductionSettings, spelling=True), seed=1)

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


def test_induction_refuses_vectors_that_do_not_have_unit_length():
    space = SharedSpace(words([3, 4], vectors(1, 2)), words([5, 6], 2 * vectors(2, 2)))
    with pytest.raises(ToolkitError, match="must have unit length"):
        induce_tables(space, Vocabulary("abcd"), defaults(InductionSettings), seed=1)
