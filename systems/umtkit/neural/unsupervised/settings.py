"""The settings of unsupervised neural training."""

import numpy as np

from umtkit.neural.settings import NeuralSettings, evenly_spaced
from umtkit.settings import Settings


class NoiseSettings(Settings):
    shuffle: float  # Each position gets a uniform draw from 0 to this, and the sentence is sorted.
    drop: float
    blank: float
    whole_words: bool  # If false, the unit is the subword.
    back_translations: bool  # whether the network's own translations get noise too


class ScheduleSettings(Settings):
    """Iterations count from 0. `denoising`, `lexicon`, `guard` and `cooldown` are shares of the run."""

    iterations: int
    refresh: int  # iterations whose back-translations are made together
    checkpoints: int
    denoising: float  # when the weight of denoising reaches 0
    lexicon: float  # until when all back-translations are word by word
    lexicon_last: float  # the share of them that still is at the end
    guard: float  # until when back-translations cannot use the other language's subwords
    cooldown: float  # the last part, in which the learning rate falls to 0

    def denoising_weight(self, iteration: int) -> float:
        """As in XLM, it falls from 1 to 0.1 in a third of its time."""
        end = self.denoising * self.iterations
        return float(np.interp(iteration, [0, end / 3, end], [1, 0.1, 0])) if end else 0

    def lexicon_share(self, iteration: int) -> float:
        return float(np.interp(iteration / self.iterations, [self.lexicon, 1], [1, self.lexicon_last]))

    def is_guarded(self, iteration: int) -> bool:
        return iteration < self.guard * self.iterations

    def rate_share(self, iteration: int) -> float:
        return min(1, (1 - iteration / self.iterations) / self.cooldown) if self.cooldown else 1

    @property
    def checkpoint_iterations(self) -> list[int]:
        """How many iterations are finished at each checkpoint."""
        return evenly_spaced(self.checkpoints, self.iterations)


class UnsupervisedSettings(NeuralSettings):
    noise: NoiseSettings
    schedule: ScheduleSettings


class MaskingSettings(Settings):
    """Of masked pretraining."""

    stream: int  # subwords in a row
    batch_tokens: int
    updates: int  # the most
    patience: int  # passes without a gain on held-out text
