"""The settings of neural training and search."""

import math
from typing import Self

from pydantic import model_validator

from umtkit.errors import ToolkitError
from umtkit.settings import Settings


class SubwordSettings(Settings):
    merges: int


class NetworkSettings(Settings):
    layers: int  # in the encoder, and again in the decoder
    width: int
    hidden: int
    heads: int
    dropout: float
    pre_norm: bool  # Normalise before each block. Training is then stable with a short warm-up.
    activation: str = "relu"  # or "gelu"
    attention_dropout: float = 0
    learned_positions: bool = False  # Only a BilingualTransformer has them.

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ToolkitError(
                f"network_width={self.width} must be even, and a multiple of network_heads={self.heads}"
            )
        return self


class UpdateSettings(Settings):
    batch_tokens: int  # with padding, on the longer side
    batches: int  # in one update, over all GPUs
    rate: float  # the peak learning rate
    warmup: int
    smoothing: float
    precision: str  # "float32", "bfloat16" or "auto"
    clip: float = 0  # the largest norm of the gradient; 0 is no limit

    def rate_at(self, update: int) -> float:
        """A linear warm-up from 1e-7, then inverse square root decay. Updates count from 1."""
        if update < self.warmup:
            return 1e-7 + (self.rate - 1e-7) * update / self.warmup
        return float(self.rate * (self.warmup / update) ** 0.5)


class BeamSettings(Settings):
    size: int
    precision: str  # of the output layer: "float32", "bfloat16" or "auto"


class StopSettings(Settings):
    patience: int  # epochs without a gain on the dev set
    updates: int  # the most updates; 0 is no limit
    checkpoints: int  # in the ensemble: the best epoch and the ones before it

    def ensemble(self, best: int) -> range:
        return range(max(1, best + 1 - self.checkpoints), best + 1)


def best_epoch(dev_losses: list[float]) -> int:
    """The epoch with the lowest loss, counted from 1."""
    return 1 + dev_losses.index(min(dev_losses))


def evenly_spaced(count: int, last: int) -> list[int]:
    """At most `count` different numbers from 1 to `last`, which is one of them."""
    return sorted({math.ceil(last * number / count) for number in range(1, count + 1)})


class HybridSettings(Settings):
    iterations: int
    transition: int  # the first iteration with no SMT back-translations
    sentences: int  # in one iteration, or the whole corpus if that is smaller
    corpus: int  # how many sentences of each language are used at all
    checkpoints: int

    def neural_share(self, iteration: int) -> float:
        """How much of an iteration's text the reverse NMT model translates. Iterations count from 1."""
        return min(1, (iteration - 1) / max(1, self.transition - 1))

    @property
    def ensemble_iterations(self) -> list[int]:
        """The iterations in the ensemble, evenly spaced up to the last."""
        return evenly_spaced(self.checkpoints, self.iterations)


class NeuralSettings(Settings):
    subword: SubwordSettings
    network: NetworkSettings
    update: UpdateSettings


class SupervisedSettings(NeuralSettings):
    stop: StopSettings


class HybridisationSettings(NeuralSettings):
    neural: HybridSettings
