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


def as_tensor(sentences: Ragged, device: torch.device) -> torch.Tensor:
    """[sentences, longest + 1]: each sentence followed by END, and padded with PAD."""
    matrix = np.pad(sentences.padded(), ((0, 0), (0, 1)), constant_values=-1).astype(np.int64)
    matrix[matrix < 0] = PAD
    matrix[np.arange(len(matrix)), sentences.lengths] = END
    return torch.from_numpy(matrix).to(device)
