"""The settings of neural training. The defaults are those of Artetxe, Labaka and Agirre (2019)."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from umtkit.errors import ToolkitError
from umtkit.settings import Settings

Share = Annotated[float, Field(ge=0, le=0.9)]
Precision = Literal["auto", "float32", "bfloat16"]


class SubwordSettings(Settings):
    merges: PositiveInt = 32_000


class NetworkSettings(Settings):
    """Transformer-big (Vaswani et al. 2017)."""

    layers: PositiveInt = 6  # in the encoder, and again in the decoder
    width: PositiveInt = 1024
    hidden: PositiveInt = 4096
    heads: PositiveInt = 16
    dropout: Share = 0.3
    pre_norm: bool = False  # normalise before each block, which bears a short warm-up

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ToolkitError(
                f"network_width={self.width} must be even, and a multiple of network_heads={self.heads}"
            )
        return self


class UpdateSettings(Settings):
    batch_tokens: PositiveInt = 2500  # with padding, on the longer side
    batches: PositiveInt = 8  # for each update, over all GPUs
    rate: PositiveFloat = 5e-4  # at its peak
    warmup: PositiveInt = 4000
    smoothing: Share = 0.1
    precision: Precision = "auto"

    def rate_at(self, update: int) -> float:
        """Linear from 1e-7 to the peak, then the inverse square root. Updates count from 1."""
        if update < self.warmup:
            return 1e-7 + (self.rate - 1e-7) * update / self.warmup
        return float(self.rate * (self.warmup / update) ** 0.5)


class BeamSettings(Settings):
    size: Annotated[int, Field(ge=1, le=100)] = 5
    precision: Precision = "auto"  # of the output layer


class StopSettings(Settings):
    patience: PositiveInt = 10  # epochs without a gain on the dev set
    updates: NonNegativeInt = 0  # at most; 0 is no limit
    checkpoints: PositiveInt = 6  # in the ensemble: the best, and those before it

    def ensemble(self, best: int) -> range:
        return range(max(1, best + 1 - self.checkpoints), best + 1)


def best_epoch(dev_losses: list[float]) -> int:
    """Counted from 1."""
    return 1 + dev_losses.index(min(dev_losses))


class HybridSettings(Settings):
    iterations: PositiveInt = 60
    transition: PositiveInt = 30  # the first iteration with no SMT back-translations
    sentences: PositiveInt = 1_000_000  # in one iteration, or all there are
    corpus: PositiveInt = 15_000_000  # the sentences of each language that are used at all
    checkpoints: PositiveInt = 6

    def neural_share(self, iteration: int) -> float:
        """How much of an iteration's text the reverse NMT model translates. Iterations count from 1."""
        return min(1, (iteration - 1) / max(1, self.transition - 1))

    @property
    def kept(self) -> list[int]:
        """The iterations in the ensemble, evenly spaced up to the last."""
        return sorted({-(-self.iterations * n // self.checkpoints) for n in range(1, self.checkpoints + 1)})


class NeuralSettings(Settings):
    subword: SubwordSettings
    network: NetworkSettings
    update: UpdateSettings


class SupervisedSettings(NeuralSettings):
    stop: StopSettings


class HybridisationSettings(NeuralSettings):
    neural: HybridSettings
