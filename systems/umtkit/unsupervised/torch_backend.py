"""Mapping's and table induction's large matrices on a GPU."""

from collections.abc import Iterator

import numpy as np
import torch

from umtkit.ragged import Floats, Ids
from umtkit.unsupervised.similarity import Backend

_BLOCK_CELLS = 2**26


class TorchBackend(Backend):
    """Blocks stay on the device. Only a few figures for each row come back."""

    def __init__(self, device: str) -> None:
        self._device = device

    def blocks(self, queries: Floats, keys: Floats) -> Iterator[torch.Tensor]:
        columns = torch.tensor(keys, device=self._device).T
        for rows in torch.split(
            torch.tensor(queries, device=self._device), max(1, _BLOCK_CELLS // len(keys))
        ):
            yield rows @ columns

    def top(self, block: torch.Tensor, k: int) -> tuple[Ids, Floats]:
        values, columns = block.topk(min(k, block.shape[1]))
        return columns.numpy(force=True).astype(np.int32), values.numpy(force=True)

    def best(self, block: torch.Tensor, penalty: Floats, keep: float, seed: int) -> Ids:
        scores = block - torch.tensor(penalty, device=self._device)
        if keep < 1:
            generator = torch.Generator(self._device).manual_seed(seed)
            scores *= torch.empty_like(scores).bernoulli_(keep, generator=generator)
        return scores.argmax(1).numpy(force=True).astype(np.int32)

    def log_partition(self, block: torch.Tensor, temperature: float) -> Floats:
        return (block / temperature).logsumexp(1).numpy(force=True)
