"""The torch backend of mapping and table induction. It runs on a GPU if there is one, or else on the CPU."""

import numpy as np
import pytest
import torch
from tests.toolkit.defaults import defaults

from umtkit.ragged import Ragged
from umtkit.similarity import CPU, csls_matches, dropout_matches, unit_length
from umtkit.unsupervised.induction import InductionSettings, induce_tables
from umtkit.unsupervised.phrase2vec import Embeddings
from umtkit.unsupervised.torch_backend import TorchBackend
from umtkit.unsupervised.vecmap import MappingSettings, SharedSpace, map_embeddings
from umtkit.vocabulary import Vocabulary

pytestmark = pytest.mark.neural

TORCH = TorchBackend("cuda" if torch.cuda.is_available() else "cpu")


def test_torch_finds_the_same_lexicon_and_tables():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 16)) * np.linspace(1, 3, 16)
    z = x @ np.linalg.qr(random.normal(size=(16, 16)))[0] + 0.7 * random.normal(size=x.shape)
    source, target = (
        Embeddings(Ragged.from_rows([first + n] for n in range(300)), vectors.astype(np.float32))
        for first, vectors in ((3, x), (303, z))
    )
    space = map_embeddings(source, target, defaults(MappingSettings, patience=3), 1, TORCH)
    on_cpu, on_torch = (
        csls_matches(space.source.vectors, space.target.vectors, backend) for backend in (CPU, TORCH)
    )
    assert np.array_equal(on_cpu[:2], on_torch[:2])
    assert on_cpu[2] == pytest.approx(on_torch[2], abs=1e-4)
    assert (on_torch[0] == np.arange(300)).sum() > 280

    # In a perfect space every low temperature is as good as any other, so this one is not mapped.
    space = SharedSpace(*(Embeddings(side.phrases, unit_length(side.vectors)) for side in (source, target)))
    words, settings = Vocabulary(map(str, range(600))), defaults(InductionSettings, candidates=5)
    ours, theirs = (induce_tables(space, words, settings, 1, backend).forward for backend in (CPU, TORCH))
    assert list(ours.targets) == list(theirs.targets)
    assert ours.scores == pytest.approx(theirs.scores, abs=0.01)


def test_dropout_keeps_the_given_share_of_scores():
    same, rising = np.ones((5000, 1), np.float32), np.linspace(0.1, 1, 40, dtype=np.float32)[:, None]
    assert (dropout_matches(same, rising, TORCH, keep=0.25, seed=1)[0] == 39).mean() == pytest.approx(
        0.25, abs=0.03
    )
