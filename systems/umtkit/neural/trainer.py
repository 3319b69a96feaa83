"""Training one Transformer, one pass over a text at a time, with checkpoints."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.parallel import DistributedDataParallel

from umtkit.errors import ToolkitError
from umtkit.neural.batches import RowIndices, as_tensor, shuffled_batches
from umtkit.neural.checkpoints import read_tensors, write_tensors
from umtkit.neural.settings import NeuralSettings
from umtkit.neural.transformer import Transformer
from umtkit.neural.workers import Worker, seed_of
from umtkit.text.preprocess import Bitext

log = logging.getLogger(__name__)

SAVE_SECONDS = 900  # between checkpoints within a pass


@dataclass
class TrainingProgress:
    passes: int = 0
    batches: int = 0  # of the current pass
    updates: int = 0
    tokens: int = 0  # target subwords, with each sentence's end
    seconds: float = 0  # spent in updates


class Trainer:
    """Random numbers depend only on the seed and the progress, so checkpoints hold no generator state."""

    def __init__(
        self,
        path: Path,
        symbols: int,
        settings: NeuralSettings,
        seed: int,
        worker: Worker,
        kind: type[Transformer] = Transformer,
    ) -> None:
        self._path, self._settings, self._seed, self._worker = path, settings.update, seed, worker
        torch.manual_seed(seed_of(seed))
        self.model = kind(symbols, settings.network).to(worker.device)
        self.progress = TrainingProgress()
        self._adam = torch.optim.Adam(self.model.parameters(), betas=(0.9, 0.98), fused=True)
        self._bfloat16 = worker.uses_bfloat16(settings.update.precision)
        self._saved = time.monotonic()
        if path.exists():
            self._load()
        self._distributed = DistributedDataParallel(self.model) if worker.count > 1 else None

    def run_pass(self, bitext: Bitext, last_update: int = 0) -> None:
        """Start or resume a pass over subwords. Call `end_pass` once its results are on disk."""
        progress, size = self.progress, self._settings.batches
        random = np.random.default_rng(seed_of(self._seed, progress.passes))
        batches = shuffled_batches(bitext, self._settings.batch_tokens, random)
        losses = []
        while progress.batches < len(batches) and not 0 < last_update <= progress.updates:
            started = time.monotonic()
            losses.append(self.update(bitext, batches[progress.batches : progress.batches + size]))
            progress.batches += size
            progress.seconds += time.monotonic() - started
            self.save_if_due()
        figures = progress.updates, sum(losses) / max(1, len(losses)), progress.tokens / progress.seconds
        log.info("%s: update %d, loss %.3f, %.0f tokens a second", self._path.stem, *figures)

    def end_pass(self) -> None:
        self.progress.passes += 1
        self.progress.batches = 0
        self.save()

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved >= SAVE_SECONDS:
            self.save()

    def save_weights(self, path: Path) -> None:
        if self._worker.rank == 0:
            write_tensors(path, self.model.state_dict())

    def for_search(self) -> Transformer:
        """The current model, in the precision of its training."""
        return deepcopy(self.model).bfloat16() if self._bfloat16 else self.model

    def cross_entropy(self, bitext: Bitext) -> float:
        """The loss in nats per target subword, without smoothing or dropout."""
        batches = shuffled_batches(bitext, self._settings.batch_tokens, np.random.default_rng(0))
        self.model.eval()
        with torch.no_grad():
            losses = {
                n: self._loss(self.model, bitext, rows, 0).item() for n, rows in self._worker.share(batches)
            }
        return math.fsum(self._worker.merged(losses).values()) / _tokens(bitext, batches)

    def update(
        self, bitext: Bitext, batches: Sequence[RowIndices], loss_weight: float = 1, rate_share: float = 1
    ) -> float:
        """Make one step of Adam, and return the weighted loss for each token."""
        progress, worker = self.progress, self._worker
        if not self.model.training:
            self.model.train()
        progress.updates += 1
        tokens, total = _tokens(bitext, batches), 0.0
        assigned = worker.share(batches)
        weight = loss_weight * worker.count / tokens  # The workers' gradients are averaged.
        if not assigned:  # A worker without a batch must still take part in the averaging.
            assigned, weight = [(0, batches[0][:1])], 0.0
        for number, rows in assigned:
            torch.manual_seed(seed_of(self._seed, progress.updates, number))
            has_more = number + worker.count < len(batches)
            with self._distributed.no_sync() if self._distributed and has_more else nullcontext():
                loss = weight * self._loss(
                    self._distributed or self.model, bitext, rows, self._settings.smoothing
                )
                loss.backward()  # type: ignore[no-untyped-call]
            total += loss.item()
        if not math.isfinite(total):
            raise ToolkitError(
                f"training diverged at update {progress.updates}; lower update_rate, or raise update_warmup"
            )
        if self._settings.clip:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self._settings.clip)
        self._adam.param_groups[0]["lr"] = rate_share * self._settings.rate_at(progress.updates)
        self._adam.step()
        self._adam.zero_grad()
        progress.tokens += tokens
        return total

    def _loss(
        self, model: torch.nn.Module, bitext: Bitext, rows: RowIndices, smoothing: float
    ) -> torch.Tensor:
        device = self._worker.device
        source, target = (as_tensor(side[rows], device) for side in (bitext.source, bitext.target))
        with torch.autocast(device.type, torch.bfloat16, enabled=self._bfloat16):
            loss: torch.Tensor = model(source, target, smoothing)
        return loss

    def save(self) -> None:
        self._saved = time.monotonic()
        if self._worker.rank == 0:
            moments = self._adam.state_dict()["state"]
            tensors = {f"adam/{n}/{name}": value for n in moments for name, value in moments[n].items()}
            tensors |= {f"model/{name}": value for name, value in self.model.state_dict().items()}
            for name, value in asdict(self.progress).items():
                tensors[name] = torch.tensor(value, dtype=torch.float64 if name == "seconds" else torch.int64)
            write_tensors(self._path, tensors)

    def _load(self) -> None:
        tensors = read_tensors(self._path)

        def under(prefix: str) -> dict[str, torch.Tensor]:
            return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}

        self.model.load_state_dict(under("model/"))
        moments = {n: under(f"adam/{n}/") for n, _ in enumerate(self.model.parameters())}
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})
        progress: dict[str, Any] = {field.name: tensors[field.name].item() for field in fields(self.progress)}
        self.progress = TrainingProgress(**progress)
        log.info("%s: resuming from update %d", self._path.stem, self.progress.updates)

    def figures(self) -> dict[str, float]:
        progress = self.progress
        figures = {
            "updates": progress.updates,
            "update_tokens": progress.tokens,
            "update_seconds": round(progress.seconds, 2),
        }
        if self._worker.device.type == "cuda":
            figures["gpu_peak_memory"] = torch.cuda.max_memory_allocated(self._worker.device)
        return figures | {"update_bits": 16 if self._bfloat16 else 32}


def _tokens(bitext: Bitext, batches: Sequence[RowIndices]) -> int:
    rows, offsets = np.concatenate(batches), bitext.target.offsets
    return int((offsets[rows + 1] - offsets[rows] + 1).sum())
