"""The large similarity matrices of mapping and table induction, on a GPU."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from umtkit.ragged import Floats, Ids
from umtkit.similarity import CSLS_NEIGHBOURS, Backend, SimilarityMatrix

_BLOCK_CELLS = 2**26


class TorchBackend(Backend):
    """Blocks stay on the device. Only a few numbers for each row are copied back to the CPU."""

    def __init__(self, device: str) -> None:
        self.device = device

    def blocks(self, queries: Floats, keys: Floats) -> Iterator[torch.Tensor]:
        columns = torch.tensor(keys, device=self.device).T
        for rows in torch.split(torch.tensor(queries, device=self.device), max(1, _BLOCK_CELLS // len(keys))):
            yield rows @ columns

    def top(self, block: torch.Tensor, k: int) -> tuple[Ids, Floats]:
        values, columns = block.topk(min(k, block.shape[1]))
        return columns.numpy(force=True).astype(np.int32), values.numpy(force=True)

    def log_partition(self, block: torch.Tensor, temperature: float) -> Floats:
        return (block / temperature).logsumexp(1).numpy(force=True)

    def matrix(self, x: Floats, z: Floats) -> SimilarityMatrix:
        return _TorchMatrix(self, x, z, keep=1, seed=0)

    def matrix_with_dropout(self, x: Floats, z: Floats, keep: float, seed: int) -> SimilarityMatrix:
        return _TorchMatrix(self, x, z, keep, seed)


@dataclass(frozen=True, eq=False)
class _TorchMatrix:
    """Products are cheap on a GPU, so the columns are searched as the rows of the transposed product."""

    backend: TorchBackend
    x: Floats
    z: Floats
    keep: float
    seed: int

    def nearest(self) -> tuple[Floats, Floats]:
        def of_rows(queries: Floats, keys: Floats) -> Floats:
            blocks = self.backend.blocks(queries, keys)
            return np.concatenate([self.backend.top(block, CSLS_NEIGHBOURS)[1] for block in blocks])

        return of_rows(self.x, self.z), of_rows(self.z, self.x)

    def best_matches(self, x_penalty: Floats, z_penalty: Floats) -> tuple[Ids, Ids]:
        generator = torch.Generator(self.backend.device).manual_seed(self.seed)

        def of_rows(queries: Floats, keys: Floats, key_penalty: Floats) -> Ids:
            penalty, best = torch.tensor(key_penalty, device=self.backend.device), []
            for block in self.backend.blocks(queries, keys):
                scores = block - penalty
                if self.keep < 1:
                    scores *= torch.empty_like(scores).bernoulli_(self.keep, generator=generator)
                best.append(scores.argmax(1))
            return torch.cat(best).numpy(force=True).astype(np.int32)

        return of_rows(self.x, self.z, z_penalty), of_rows(self.z, self.x, x_penalty)
