"""Batches of sentences of like length, sized by their number of tokens."""

import numpy as np
import torch
from numpy.typing import NDArray

from umtkit.neural.subwords import END, PAD
from umtkit.ragged import Offsets, Ragged
from umtkit.text.preprocess import Bitext

Rows = NDArray[np.int64]


def cut(order: Rows, lengths: Offsets, tokens: int) -> list[Rows]:
    """Runs of `order`, in which lengths rise: each of one row, or at most `tokens` with ends and padding."""
    starts = [0]
    for place, length in enumerate(lengths[order].tolist()):
        if (place + 1 - starts[-1]) * (length + 1) > tokens and place > starts[-1]:
            starts.append(place)
    return np.split(order, starts[1:]) if len(order) else []


def shuffled_batches(bitext: Bitext, tokens: int, random: np.random.Generator) -> list[Rows]:
    longer = np.maximum(bitext.source.lengths, bitext.target.lengths)
    batches = cut(np.lexsort([random.random(len(longer)), bitext.target.lengths, longer]), longer, tokens)
    return [batches[number] for number in random.permutation(len(batches))]


def as_tensor(sentences: Ragged, device: torch.device) -> torch.Tensor:
    """[sentences, longest + 1]: each followed by END, then by PAD."""
    matrix = np.pad(sentences.padded(), ((0, 0), (0, 1)), constant_values=-1).astype(np.int64)
    matrix[matrix < 0] = PAD
    matrix[np.arange(len(matrix)), sentences.lengths] = END
    return torch.from_numpy(matrix).to(device)
