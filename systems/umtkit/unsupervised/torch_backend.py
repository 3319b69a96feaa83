"""Mapping's and table induction's large matrices on a GPU."""

from collections.abc import Iterator

import numpy as np
import torch

from umtkit.ragged import Floats, Ids
from umtkit.similarity import CSLS_NEIGHBOURS, Backend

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

    def matches(self, x: Floats, z: Floats, keep: float = 1, seed: int = 0) -> tuple[Ids, Ids, float]:
        generator = torch.Generator(self._device).manual_seed(seed)

        def nearest(queries: Floats, keys: Floats) -> torch.Tensor:
            count = min(CSLS_NEIGHBOURS, len(keys))
            return torch.cat([block.topk(count).values for block in self.blocks(queries, keys)])

        def best(block: torch.Tensor, around: torch.Tensor) -> Ids:
            scores = block - around.mean(1) / 2
            if keep < 1:
                scores *= torch.empty_like(scores).bernoulli_(keep, generator=generator)
            return scores.argmax(1).numpy(force=True).astype(np.int32)

        around_x, around_z = nearest(x, z), nearest(z, x)
        return (
            np.concatenate([best(block, around_z) for block in self.blocks(x, z)]),
            np.concatenate([best(block, around_x) for block in self.blocks(z, x)]),
            float(around_x[:, 0].mean() + around_z[:, 0].mean()) / 2,
        )

    def log_partition(self, block: torch.Tensor, temperature: float) -> Floats:
        return (block / temperature).logsumexp(1).numpy(force=True)
