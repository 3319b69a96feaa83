"""Made-up vectors, texts and settings, so that the checks need no corpus."""

import numpy as np

from umtkit.neural.settings import NetworkSettings, NeuralSettings, SubwordSettings, UpdateSettings
from umtkit.neural.subwords import END
from umtkit.ragged import Floats, Ragged
from umtkit.similarity import unit_length
from umtkit.text.preprocess import Bitext


def unit_vectors(count: int, dimensions: int, seed: int) -> Floats:
    return unit_length(np.random.default_rng(seed).standard_normal((count, dimensions), np.float32))


def sentences(count: int, lengths: range, symbols: int, seed: int) -> Ragged:
    random = np.random.default_rng(seed)
    sizes = random.integers(lengths.start, lengths.stop, count)
    return Ragged.from_lengths(random.integers(END + 1, symbols, sizes.sum()), sizes)


def cipher(source: Ragged, symbols: int) -> Bitext:
    """A translation has the same order, with another symbol in place of each."""
    return Bitext(source, Ragged(symbols + END - source.values, source.offsets))


def training_settings(
    network: NetworkSettings, batch_tokens: int, precision: str, rate: float
) -> NeuralSettings:
    update = UpdateSettings(
        batch_tokens=batch_tokens, batches=1, rate=rate, warmup=30, smoothing=0.1, precision=precision
    )
    return NeuralSettings(subword=SubwordSettings(merges=0), network=network, update=update)
