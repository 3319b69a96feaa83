"""Translating with the checkpoints of a finished model."""

import time
from collections.abc import Sequence
from pathlib import Path

import torch

from umtkit import stats
from umtkit.neural.checkpoints import read_model
from umtkit.neural.search import beam, translate
from umtkit.neural.settings import BeamSettings, NetworkSettings
from umtkit.neural.workers import Workers
from umtkit.ragged import Ragged


class Ensemble:
    def __init__(
        self, weights: Sequence[Path], network: NetworkSettings, search: BeamSettings, workers: Workers
    ) -> None:
        self._worker, self._size = workers.first(), search.size
        self._models = [read_model(path, network, self._worker.device) for path in weights]
        self._output_type = torch.bfloat16 if self._worker.uses_bfloat16(search.precision) else torch.float32

    def __call__(self, sentences: Ragged) -> Ragged:
        """Translate by beam search. The input and the output are subwords."""
        started = time.monotonic()
        translations = translate(
            self._models,
            sentences,
            beam(self._size),
            self._worker,
            hypotheses=self._size,
            output_type=self._output_type,
        )
        stats.record("search_precision", str(self._output_type).removeprefix("torch."))
        stats.count("search_seconds", round(time.monotonic() - started, 3))
        return translations
