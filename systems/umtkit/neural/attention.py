"""Multi-head attention, and the caches of keys and values that the decoder attends to.

All K hypotheses of a sentence share one cache, which only grows. A mask says which of its entries are a
hypothesis's own ancestors, so no key or value is ever copied to reorder the beam.

Shapes: B sentences, S source and T target positions, K hypotheses, D the width, H heads.
"""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from umtkit import _native
from umtkit.neural.linear import padded_rows
from umtkit.ragged import Floats, Ids

# On an H100 or a B200, torch prefers cuDNN's attention, which builds a plan for each new shape. Batches have
# many shapes, and search has a new one at every step. The other kernels need no plan.
torch.backends.cuda.enable_cudnn_sdp(False)


class Cache(Protocol):
    """The keys and values of all decoder layers."""

    def start_step(self, x: Tensor, mask: Tensor | None) -> Tensor:
        """Return `x`, which is [B, K, D], in the shape that this cache needs from the layers.

        `mask` is [B, 1, K, entries]: the past and new entries that each hypothesis attends to.
        """

    def attend_to_self(self, layer: int, projections: Tensor) -> Tensor:
        """`projections` is [..., 3 * D]: the queries, and the keys and values that the cache gains."""

    def attend_to_source(self, layer: int, queries: Tensor) -> Tensor: ...

    def end_step(self, x: Tensor) -> Tensor:
        """Return the output of the layers as [B, K, D]."""

    def keep(self, sentences: Tensor) -> None:
        """Drop all other sentences."""


class TorchCache:
    """A cache for any device. Training uses it too, with all T positions as the hypotheses of one step."""

    def __init__(self, sources: Sequence[Tensor], real: Tensor, heads: int, dropout: float = 0) -> None:
        """`sources` has each layer's keys and values as [B, S, 2 * D]. `real` is false at their padding."""
        self._heads, self._dropout = heads, dropout
        self._sources = [_split(source, 2, heads) for source in sources]
        self._source_mask = real[:, None, None, :]
        self._past: dict[int, Tensor] = {}
        self._mask: Tensor | None = None

    def start_step(self, x: Tensor, mask: Tensor | None) -> Tensor:
        self._mask = mask
        return x

    def attend_to_self(self, layer: int, projections: Tensor) -> Tensor:
        parts = _split(projections, 3, self._heads)
        query, *seen = parts.unbind()
        if layer in self._past:
            self._past[layer] = torch.cat([self._past[layer], parts[1:]], dim=3)
            seen = [*self._past[layer]]
        else:
            self._past[layer] = parts[1:]
        return _attend(query, seen, self._mask, self._dropout)

    def attend_to_source(self, layer: int, queries: Tensor) -> Tensor:
        query = _split(queries, 1, self._heads).squeeze(0)
        return _attend(query, self._sources[layer], self._source_mask, self._dropout)

    def end_step(self, x: Tensor) -> Tensor:
        return x

    def keep(self, sentences: Tensor) -> None:
        self._source_mask = self._source_mask[sentences]
        for layer, source in enumerate(self._sources):
            self._sources[layer] = source.index_select(1, sentences)
        for layer, past in self._past.items():
            self._past[layer] = past.index_select(1, sentences)


class NativeCache:
    """A cache for search on a CPU, where torch is slow at many small products.

    Each key is stored with its value as one row, which stays in place when a sentence is dropped. Tables of
    row numbers say what each hypothesis attends to, so masked entries cost no products. The layers get one
    row for each hypothesis, padded once for all their matrix products.
    """

    def __init__(self, sources: Sequence[Tensor], real: Tensor, heads: int) -> None:
        self._heads = heads
        self._sources = [source.flatten(0, 1).float().numpy() for source in sources]
        self._source_rows = np.where(real.numpy(), _row_numbers(0, *real.shape), -1)  # [B, S]
        self._past = [np.empty_like(source[:0]) for source in self._sources]
        self._past_rows = self._source_rows[:, :0]  # [B, entries]
        self._used = self._new = 0  # how many rows of the past earlier steps wrote, and this step writes

    def start_step(self, x: Tensor, mask: Tensor | None) -> Tensor:
        sentences, hypotheses, width = x.shape
        self._new = sentences * hypotheses
        for layer, past in enumerate(self._past):
            if self._used + self._new > len(past):
                # The first step has only one hypothesis. Few translations are twice as long as their source.
                steps = 2 * self._source_rows.shape[1] if self._used else 1
                # NumPy would ask for huge pages, and the system would then clear the unused rows too.
                shape = self._used + steps * self._new, 2 * width
                self._past[layer] = x.new_empty(shape, dtype=torch.float32).numpy()
                self._past[layer][: self._used] = past[: self._used]
        self._past_rows = np.hstack([self._past_rows, _row_numbers(self._used, sentences, hypotheses)])

        rows = padded_rows(x)
        self._own_entries, self._source_entries = (
            np.full((len(rows), table.shape[1]), -1, np.int32)
            for table in (self._past_rows, self._source_rows)
        )
        own = self._own_entries[: self._new].reshape(sentences, hypotheses, -1)
        np.copyto(own, self._past_rows[:, None], where=True if mask is None else mask.numpy()[:, 0])
        self._source_entries[: self._new] = self._source_rows.repeat(hypotheses, axis=0)
        return rows

    def attend_to_self(self, layer: int, projections: Tensor) -> Tensor:
        past, rows = self._past[layer], projections.float().numpy()
        past[self._used : self._used + self._new] = rows[: self._new, -past.shape[1] :]
        return self._attend(rows, past, self._own_entries).to(projections.dtype)

    def attend_to_source(self, layer: int, queries: Tensor) -> Tensor:
        return self._attend(queries.float().numpy(), self._sources[layer], self._source_entries).to(
            queries.dtype
        )

    def end_step(self, x: Tensor) -> Tensor:
        self._used += self._new
        return x[: self._new].view(len(self._source_rows), -1, x.shape[1])

    def keep(self, sentences: Tensor) -> None:
        places = sentences.numpy()
        self._source_rows, self._past_rows = self._source_rows[places], self._past_rows[places]

    def _attend(self, queries: Floats, memory: Floats, entries: Ids) -> Tensor:
        mixed = _native.attend(queries, memory, entries, self._heads, torch.get_num_threads())
        return torch.from_numpy(mixed.reshape(len(queries), -1))


def _row_numbers(first: int, rows: int, columns: int) -> Ids:
    return np.arange(first, first + rows * columns, dtype=np.int32).reshape(rows, columns)


def self_attention(projections: Tensor, heads: int, mask: Tensor, dropout: float) -> Tensor:
    """Attention with no cache. `projections` is [B, S, 3 * D]: the queries, keys and values."""
    query, *seen = _split(projections, 3, heads).unbind()
    return _attend(query, seen, mask, dropout)


def _split(x: Tensor, parts: int, heads: int) -> Tensor:
    """[B, positions, parts * D] as [parts, B, H, positions, D / H]."""
    return x.view(*x.shape[:2], parts, heads, -1).permute(2, 0, 3, 1, 4)


def _attend(query: Tensor, keys_and_values: Iterable[Tensor], mask: Tensor | None, dropout: float) -> Tensor:
    """The result is [B, positions, D]."""
    key, value = keys_and_values
    if query.is_cpu and query.dtype == torch.bfloat16:  # Only in this case is the fused kernel slower.
        scores = query @ key.mT * query.shape[-1] ** -0.5
        weights = (scores if mask is None else scores.masked_fill(~mask, -torch.inf)).softmax(-1)
        mixed = functional.dropout(weights, dropout) @ value
    else:
        mixed = functional.scaled_dot_product_attention(query, key, value, mask, dropout)
    return torch.flatten(mixed.transpose(1, 2), 2)
