"""Batches of sentences of similar length, sized by their number of tokens."""

import numpy as np
import torch
from numpy.typing import NDArray

from umtkit.neural.subwords import END, PAD
from umtkit.ragged import Offsets, Ragged
from umtkit.text.preprocess import Bitext

RowIndices = NDArray[np.int64]


def split_into_batches(order: RowIndices, lengths: Offsets, tokens: int) -> list[RowIndices]:
    """Split rows that are sorted by length into batches of at most `tokens`, counting END and padding.

    A longer row is a batch by itself.
    """
    starts = [0]
    for place, length in enumerate(lengths[order].tolist()):
        if (place + 1 - starts[-1]) * (length + 1) > tokens and place > starts[-1]:
            starts.append(place)
    return np.split(order, starts[1:]) if len(order) else []


def shuffled_batches(bitext: Bitext, tokens: int, random: np.random.Generator) -> list[RowIndices]:
    longer = np.maximum(bitext.source.lengths, bitext.target.lengths)
    order = np.lexsort([random.random(len(longer)), bitext.target.lengths, longer])
    batches = split_into_batches(order, longer, tokens)
    return [batches[number] for number in random.permutation(len(batches))]


class BatchStream:
    """The batches of endless passes over a text. Each depends only on the seed and on its number."""

    def __init__(self, text: Ragged, tokens: int, seed: int) -> None:
        self._text, self._tokens, self._seed = Bitext(text, text), tokens, seed
        self._pass = 0
        self._batches = self._shuffled()

    def __getitem__(self, number: int) -> RowIndices:
        pass_number, place = divmod(number, len(self._batches))
        if pass_number != self._pass:
            self._pass = pass_number
            self._batches = self._shuffled()
        return self._batches[place]

    def _shuffled(self) -> list[RowIndices]:
        return shuffled_batches(self._text, self._tokens, np.random.default_rng([self._seed, self._pass]))


def as_tensor(sentences: Ragged, device: torch.device) -> torch.Tensor:
    """[sentences, longest + 1]: each sentence followed by END, and padded with PAD."""
    matrix = np.pad(sentences.padded(), ((0, 0), (0, 1)), constant_values=-1).astype(np.int64)
    matrix[matrix < 0] = PAD
    matrix[np.arange(len(matrix)), sentences.lengths] = END
    return torch.from_numpy(matrix).to(device)
