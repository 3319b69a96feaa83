"""Training on parallel text until the dev loss stops improving, as Marchisio et al. train their ceiling."""

import logging
from dataclasses import dataclass
from pathlib import Path

from umtkit import files, stats
from umtkit.neural.settings import SupervisedSettings, best_epoch
from umtkit.neural.trainer import Trainer
from umtkit.neural.transformer import Transformer
from umtkit.neural.workers import Worker, Workers
from umtkit.text.preprocess import Bitext

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Supervised:
    """Trains one network on subwords. It resumes from `folder` after a kill."""

    train: Bitext
    dev: Bitext
    symbols: int
    settings: SupervisedSettings
    seed: int
    folder: Path
    kind: type[Transformer] = Transformer

    def run(self, workers: Workers) -> list[Path]:
        """Train, and return the weight files of the ensemble. The last one is the best epoch."""
        workers.run(self._work)
        record = files.read_json(self._record)
        losses = record.pop("losses")
        best = best_epoch(losses)
        record |= {"epochs": len(losses), "best_epoch": best, "dev_loss": min(losses)}
        for name, value in record.items():
            stats.count(name, value)
        return [self._weights(epoch) for epoch in self.settings.stop.ensemble(best)]

    @property
    def _record(self) -> Path:
        return self.folder / "epochs.json"

    def _weights(self, epoch: int) -> Path:
        return self.folder / f"epoch-{epoch}.npz"

    def _work(self, worker: Worker) -> None:
        stop = self.settings.stop
        trainer = Trainer(
            self.folder / "training.npz", self.symbols, self.settings, self.seed, worker, self.kind
        )
        progress = trainer.progress
        losses = files.read_json(self._record)["losses"][: progress.passes] if progress.passes else []

        def finished() -> bool:
            out_of_updates = 0 < stop.updates <= progress.updates
            return out_of_updates or len(losses) - best_epoch(losses) >= stop.patience

        while not losses or progress.batches or not finished():
            trainer.run_pass(self.train, stop.updates)
            losses.append(trainer.cross_entropy(self.dev))
            log.info("epoch %d: dev loss %.3f", len(losses), losses[-1])
            trainer.save_weights(self._weights(len(losses)))
            if worker.rank == 0:
                files.write_json(self._record, {"losses": losses, **trainer.figures()})
            trainer.end_pass()
            if worker.rank == 0:
                still_needed = {*stop.ensemble(best_epoch(losses)), *stop.ensemble(len(losses))}
                for epoch in set(range(1, len(losses))) - still_needed:
                    self._weights(epoch).unlink(missing_ok=True)
