"""The large similarity matrices of mapping and table induction, on a GPU."""

from collections.abc import Iterator

import numpy as np
import torch

from umtkit.ragged import Floats, Ids
from umtkit.similarity import Backend, SimilarityMatrix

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
        return _TorchMatrix(self, x, z)


class _TorchMatrix(SimilarityMatrix):
    """Products are cheap on a GPU, so the columns are searched as the rows of the transposed product."""

    _backend: TorchBackend

    def highest(self, k: int) -> tuple[Floats, Floats]:
        def of_rows(queries: Floats, keys: Floats) -> Floats:
            blocks = self._backend.blocks(queries, keys)
            return np.concatenate([self._backend.top(block, k)[1] for block in blocks])

        return of_rows(self._x, self._z), of_rows(self._z, self._x)

    def best_matches(self, x_penalty: Floats, z_penalty: Floats, keep: float, seed: int) -> tuple[Ids, Ids]:
        generator = torch.Generator(self._backend.device).manual_seed(seed)

        def of_rows(queries: Floats, keys: Floats, key_penalty: Floats) -> Ids:
            penalty, best = torch.tensor(key_penalty, device=self._backend.device), []
            for block in self._backend.blocks(queries, keys):
                scores = block - penalty
                if keep < 1:
                    scores *= torch.empty_like(scores).bernoulli_(keep, generator=generator)
                best.append(scores.argmax(1))
            return torch.cat(best).numpy(force=True).astype(np.int32)

        return of_rows(self._x, self._z, z_penalty), of_rows(self._z, self._x, x_penalty)
