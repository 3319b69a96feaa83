from pathlib import Path

import numpy as np
import pytest
from tests.toolkit.defaults import default_params

from umtkit.neural.settings import SupervisedSettings
from umtkit.ragged import Ragged
from umtkit.text.preprocess import Bitext

TINY = {
    "network_layers": 2,
    "network_width": 32,
    "network_hidden": 64,
    "network_heads": 2,
    "network_dropout": 0.1,
    "network_pre_norm": True,
    "update_batch_tokens": 200,
    "update_batches": 1,
    "update_rate": 0.01,
    "update_warmup": 30,
    "update_precision": "float32",
}


@pytest.fixture(scope="session")
def tiny():
    """Makes the settings of a tiny network."""
    unmt = {
        name: value
        for name, value in default_params("unmt").items()
        if name.startswith(("noise", "schedule"))
    }
    paper = default_params("artetxe") | default_params("transformer") | unmt
    return lambda kind=SupervisedSettings, **params: kind.from_sections(paper | TINY | params)


@pytest.fixture(scope="session")
def toy():
    """Pairs over 23 symbols. A translation has 10 added to each, and its first two swapped."""

    def pairs(count, seed=0):
        random = np.random.default_rng(seed)
        rows = [(3 + random.permutation(10)[: random.integers(3, 8)]).tolist() for _ in range(count)]
        translations = ([word + 10 for word in (b, a, *rest)] for a, b, *rest in rows)
        return Bitext(Ragged.from_rows(rows), Ragged.from_rows(translations))

    return pairs


@pytest.fixture
def arrays():
    def read(path: Path):
        with np.load(path, allow_pickle=False) as stored:
            return np.concatenate([array.ravel() for array in stored.values()])

    return read
