"""NMT hybridisation (Artetxe, Labaka and Agirre 2019): back-translation by SMT at first, and then by NMT."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from umtkit import files, stats
from umtkit.neural.batches import RowIndices
from umtkit.neural.search import greedy, sampled, translate
from umtkit.neural.settings import HybridisationSettings, HybridSettings
from umtkit.neural.subwords import trainable
from umtkit.neural.trainer import Trainer
from umtkit.neural.workers import Worker, Workers
from umtkit.ragged import Ragged
from umtkit.text.preprocess import Bitext

log = logging.getLogger(__name__)


def mixture(iteration: int, corpus: int, settings: HybridSettings) -> list[RowIndices]:
    """The rows of an iteration's text that are back-translated by SMT, by sampling, and greedily.

    The corpus is read in order, and then again from the start. The methods are assigned at random each time,
    so that a sentence does not always get the same method when the corpus fits in one iteration.
    """
    size = min(settings.sentences, corpus)
    neural = round(size * settings.neural_share(iteration))
    places = np.random.default_rng(iteration).permutation(size)
    return np.split(((iteration - 1) * size + places) % corpus, [size - neural, size - neural // 2])


@dataclass(frozen=True)
class Hybridisation:
    """Trains a network for each direction, with no parallel text. It resumes from `folder` after a kill.

    Both bitexts are subwords, with real sentences as the target and their SMT translations as the source.
    """

    forward: Bitext
    backward: Bitext
    symbols: int
    settings: HybridisationSettings
    seed: int
    folder: Path

    def run(self, workers: Workers) -> dict[int, Path]:
        """Train, and return the forward network's weights at each iteration of the ensemble."""
        workers.run(self._work)
        for name, value in files.read_json(self.folder / "figures.json").items():
            stats.count(name, value)
        return {iteration: self._weights(iteration) for iteration in self.settings.neural.ensemble_iterations}

    def _weights(self, iteration: int) -> Path:
        return self.folder / f"iteration-{iteration}.npz"

    def _work(self, worker: Worker) -> None:
        schedule = self.settings.neural
        forward, backward = (
            Trainer(self.folder / f"{name}.npz", self.symbols, self.settings, 2 * self.seed + number, worker)
            for number, name in enumerate(("forward", "backward"))
        )
        for iteration in range(1, schedule.iterations + 1):
            log.info("iteration %d: %.0f%% from NMT", iteration, 100 * schedule.neural_share(iteration))
            # The forward network trains second, so that the last pass improves the final model.
            for turn, (trainer, reverse, text) in enumerate(
                [(backward, forward, self.backward), (forward, backward, self.forward)]
            ):
                if trainer.progress.passes < iteration:
                    trainer.run_pass(self._back_translated(text, reverse, iteration, turn, worker))
                    if trainer is forward and iteration in schedule.ensemble_iterations:
                        trainer.save_weights(self._weights(iteration))
                    trainer.end_pass()
        if worker.rank == 0:
            files.write_json(self.folder / "figures.json", forward.figures())

    def _back_translated(
        self, text: Bitext, reverse: Trainer, iteration: int, turn: int, worker: Worker
    ) -> Bitext:
        parts = mixture(iteration, len(text.target), self.settings.neural)
        by_smt, *by_nmt = parts
        model, seed = reverse.for_search(), (self.seed, iteration, turn)
        sources = [text.source[by_smt]] + [
            translate([model], text.target[rows], search, worker, seed=seed)
            for rows, search in zip(by_nmt, (sampled, greedy), strict=True)
        ]
        return trainable(Bitext(Ragged.joined(sources), text.target[np.concatenate(parts)]))
