"""Times mapping, training and search at the sizes of the presets."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from umtkit.gpu_check.samples import cipher, sentences, training_settings, unit_vectors
from umtkit.neural.search import beam, translate
from umtkit.neural.settings import NetworkSettings
from umtkit.neural.trainer import Trainer
from umtkit.neural.workers import Worker
from umtkit.similarity import dropout_matches
from umtkit.unsupervised.backends import backend_for

_BEAM = 5


@dataclass(frozen=True)
class Preset:
    mapping_vocabulary: int
    embedding_dimensions: int
    subword_merges: int
    update_batch_tokens: int
    network: NetworkSettings


PRESETS = {
    "small": Preset(
        mapping_vocabulary=4000,
        embedding_dimensions=128,
        subword_merges=4000,
        update_batch_tokens=1000,
        network=NetworkSettings(layers=3, width=128, hidden=256, heads=4, dropout=0.1, pre_norm=True),
    ),
    "paper": Preset(
        mapping_vocabulary=20000,
        embedding_dimensions=300,
        subword_merges=32000,
        update_batch_tokens=2500,
        network=NetworkSettings(layers=6, width=1024, hidden=4096, heads=16, dropout=0.3, pre_norm=False),
    ),
}


@dataclass(frozen=True)
class Speeds:
    """Each is per second. The tokens are target subwords."""

    mapping_iterations: float
    training_tokens: float
    search_tokens: float


def measure_speeds(preset: Preset, worker: Worker, seconds: float) -> Speeds:
    """Repeat each kind of work for about `seconds`."""
    x, z = (unit_vectors(preset.mapping_vocabulary, preset.embedding_dimensions, seed) for seed in (1, 2))
    backend, symbols = backend_for(str(worker.device)), preset.subword_merges
    # The rate is so low that the model stays untrained, and its translations keep their lengths.
    settings = training_settings(preset.network, preset.update_batch_tokens, precision="auto", rate=1e-7)
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(Path(folder, "training.npz"), symbols, settings, 1, worker)
    output_type = torch.bfloat16 if worker.uses_bfloat16("auto") else torch.float32

    def match(number: int) -> int:
        dropout_matches(x, z, backend, keep=0.5, seed=number)
        return 1

    def update(number: int) -> int:
        length = 15 + number % 20  # As in a job, the shape of a batch keeps changing.
        batch = sentences(
            preset.update_batch_tokens // (length + 1), range(length, length + 1), symbols, number
        )
        trainer.progress.batches = 0
        trainer.run_pass(cipher(batch, symbols))
        return len(batch.values) + len(batch)

    def search(number: int) -> int:
        length = 10 + number % 5
        batch = sentences(100, range(length, length + 1), symbols, number)
        output = translate(
            [trainer.model], batch, beam(_BEAM), worker, hypotheses=_BEAM, output_type=output_type
        )
        return len(output.values) + len(output)

    return Speeds(*(_rate(work, worker, seconds) for work in (match, update, search)))


def _rate(work: Callable[[int], int], worker: Worker, seconds: float) -> float:
    """The first call loads kernels and reserves memory. It counts only if it leaves no time for another."""
    amount, spent = _timed(work, 0, worker)
    if spent < seconds:
        amount, spent, number = 0, 0, 0
        while spent < seconds:
            number += 1
            done, duration = _timed(work, number, worker)
            amount, spent = amount + done, spent + duration
    return amount / spent


def _timed(work: Callable[[int], int], number: int, worker: Worker) -> tuple[int, float]:
    started = time.perf_counter()
    amount = work(number)
    if worker.device.type == "cuda":
        torch.cuda.synchronize(worker.device)
    return amount, time.perf_counter() - started
