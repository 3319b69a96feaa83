"""Translating with the checkpoints of a finished model."""

import time
from collections.abc import Sequence
from pathlib import Path

from umtkit import stats
from umtkit.neural.checkpoints import read_model
from umtkit.neural.search import beam, translate
from umtkit.neural.settings import BeamSettings, NetworkSettings
from umtkit.neural.workers import Team
from umtkit.ragged import Ragged


class Ensemble:
    def __init__(
        self, weights: Sequence[Path], network: NetworkSettings, search: BeamSettings, team: Team
    ) -> None:
        self._worker, self._size = team.alone(), search.size
        self._models = [read_model(path, network, self._worker.device) for path in weights]

    def __call__(self, sentences: Ragged) -> Ragged:
        """Subwords to subwords, by beam search in float32."""
        started = time.monotonic()
        found = translate(self._models, sentences, beam(self._size), self._worker, hypotheses=self._size)
        stats.count("search_seconds", round(time.monotonic() - started, 3))
        return found
