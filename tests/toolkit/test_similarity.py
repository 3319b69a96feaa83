import numpy as np
import pytest

from umtkit.similarity import csls_matches, unit_length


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


def test_dropout_keeps_each_score_with_the_given_probability():
    same, rising = np.ones((20_000, 1), np.float32), np.linspace(0.1, 1, 40, dtype=np.float32)[:, None]
    for matches in (
        csls_matches(same, rising, keep=0.25, seed=1)[0],
        csls_matches(rising, same, keep=0.25, seed=1)[1],
    ):
        shares = np.bincount(matches) / len(same)
        assert shares[-3:] == pytest.approx([0.25 * 0.75**2, 0.25 * 0.75, 0.25], abs=0.01)
