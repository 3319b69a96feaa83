import numpy as np
import pytest

from umtkit import _native
from umtkit.similarity import CPU, csls_matches, dropout_matches, unit_length


def vectors(seed, rows, columns=12):
    return unit_length(np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32))


@pytest.mark.parametrize("stored_cells", [0, 10**6])
def test_csls_equals_its_definition(monkeypatch, stored_cells):
    monkeypatch.setattr("umtkit.similarity._MAX_STORED_CELLS", stored_cells)
    monkeypatch.setattr("umtkit.similarity._BLOCK_CELLS", 1)
    x, z = vectors(1, 700), vectors(2, 145)
    similarity = x @ z.T
    around_x, around_z = (np.sort(s)[:, -10:].mean(axis=1) for s in (similarity, similarity.T))
    csls = 2 * similarity - around_x[:, None] - around_z
    forward, backward, objective = csls_matches(x, z)
    assert (forward.tolist(), backward.tolist()) == (
        csls.argmax(axis=1).tolist(),
        csls.argmax(axis=0).tolist(),
    )
    assert objective == pytest.approx((similarity.max(axis=0).mean() + similarity.max(axis=1).mean()) / 2)


@pytest.fixture(params=["bytes", "stored floats", "floats"])
def products(request, monkeypatch):
    """Each way to compute the rounded matrix. Returns how far a similarity may be off."""
    if request.param == "bytes":
        if not _native.ByteProducts.supported():
            pytest.skip("this processor lacks AVX-512 VNNI")
        return 0.008
    monkeypatch.setattr(_native.ByteProducts, "supported", staticmethod(lambda: False))
    if request.param == "floats":
        monkeypatch.setattr("umtkit.rounded_similarity._MAX_STORED_CELLS", 0)
    return 0.0002


@pytest.mark.parametrize(
    ("rows", "columns", "dimensions"), [(1, 1, 1), (3, 70, 5), (61, 7, 33), (300, 1100, 100), (530, 64, 300)]
)
def test_rounded_matches_are_the_best_within_the_rounding(products, rows, columns, dimensions):
    x, z = vectors(1, rows, dimensions), vectors(2, columns, dimensions)
    z[0] = -x[0]  # the lowest similarity
    x[-1] = z[-1]  # and the highest
    similarity = x @ z.T
    expected = [-np.sort(-s)[:, :10] for s in (similarity, similarity.T)]
    for found, exact in zip(CPU.matrix_with_dropout(x, z, 1, 1).nearest(), expected, strict=True):
        assert found == pytest.approx(exact, abs=products)

    forward, backward, objective = dropout_matches(x, z, CPU, keep=1, seed=1)
    csls = similarity - expected[0].mean(axis=1)[:, None] / 2 - expected[1].mean(axis=1) / 2
    assert csls[np.arange(rows), forward] == pytest.approx(csls.max(axis=1), abs=2 * products)
    assert csls[backward, np.arange(columns)] == pytest.approx(csls.max(axis=0), abs=2 * products)
    assert objective == pytest.approx(csls_matches(x, z)[2], abs=products / 2)


def test_a_zero_vector_has_no_similarity(products):
    x, z = vectors(1, 20), vectors(2, 30)
    x[4] = z[7] = 0
    of_rows, of_columns = CPU.matrix_with_dropout(x, z, 1, 1).nearest()
    assert not of_rows[4].any()
    assert not of_columns[7].any()


def test_dropout_keeps_each_score_with_the_given_probability(products):
    same, rising = np.ones((20_000, 1), np.float32), np.linspace(0.1, 1, 40, dtype=np.float32)[:, None]
    for matches in (
        dropout_matches(same, rising, CPU, keep=0.25, seed=1)[0],
        dropout_matches(rising, same, CPU, keep=0.25, seed=1)[1],
    ):
        shares = np.bincount(matches) / len(same)
        assert shares[-3:] == pytest.approx([0.25 * 0.75**2, 0.25 * 0.75, 0.25], abs=0.01)


@pytest.mark.parametrize("temperature", [0.005, 0.04, 1])
def test_the_log_partition_equals_its_definition(temperature):
    similarity = vectors(1, 20) @ vectors(2, 333).T
    expected = np.log(np.exp(similarity.astype(np.float64) / temperature).sum(axis=1))
    assert CPU.log_partition(similarity, temperature) == pytest.approx(expected, rel=1e-6)
