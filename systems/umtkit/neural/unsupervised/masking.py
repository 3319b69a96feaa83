"""Pretraining an encoder as a masked language model, and starting both halves of a translator from it."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from umtkit.neural.bilingual import BilingualTransformer
from umtkit.neural.loss import smoothed_loss
from umtkit.neural.settings import NetworkSettings
from umtkit.neural.subwords import END, MASK, PAD
from umtkit.ragged import Ragged
from umtkit.text.preprocess import Bitext

_PREDICTED = 0.15
_MASKED, _REPLACED = 0.8, 0.1  # of the predicted positions; the others keep their subword


class MaskedLanguageModel(BilingualTransformer):
    def __init__(self, symbols: int, settings: NetworkSettings) -> None:
        super().__init__(symbols, settings)
        self.decoder, self.decoder_norm = nn.ModuleList(), nn.Identity()

    def forward(self, source: Tensor, target: Tensor, smoothing: float) -> Tensor:
        """The loss on `streams`. It is scaled as if every subword were predicted."""
        # Held-out text has the same masks every time, so that its losses can be compared.
        generator = None if self.training else torch.Generator(target.device).manual_seed(0)
        masked, predicted = with_masks(target, len(self.table), generator)
        self.direction = (source[:, :1], 0)
        real = target != PAD
        states = self._encoder_states(masked, real[:, None, None, :])[predicted]
        return smoothed_loss(states, self.table, target[predicted], smoothing) * real.sum() / len(states)


def with_masks(text: Tensor, symbols: int, generator: torch.Generator | None) -> tuple[Tensor, Tensor]:
    """The input of the model, and the positions that it predicts. There is at least one."""
    choice, change = torch.rand(2, *text.shape, generator=generator, device=text.device)
    choice[text == PAD] = 1
    predicted = (choice < _PREDICTED) | (choice == choice.min())
    others = torch.randint(END + 1, symbols, text.shape, generator=generator, device=text.device)
    changed = torch.where(change < _MASKED, MASK, torch.where(change < _MASKED + _REPLACED, others, text))
    return torch.where(predicted, changed, text), predicted


def streams(texts: Sequence[Ragged], length: int) -> Bitext:
    """The targets are the texts, cut without regard to sentences. A source is its row's language."""

    def cut(block: Ragged) -> Ragged:
        values = np.insert(block.values, block.offsets[1:-1], END)
        return Ragged(values, np.append(np.arange(0, len(values), length - 1), len(values)))

    rows = [Ragged.joined(map(cut, text.blocks())) for text in texts]
    languages = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    return Bitext(Ragged.from_lengths(languages, np.ones_like(languages)), Ragged.joined(rows))


def for_translator(pretrained: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The decoder is a second copy of the encoder. Its attention to the source is left out."""
    decoder = {
        name.replace("encoder", "decoder").replace("norms.1", "norms.2"): weights
        for name, weights in pretrained.items()
        if name.startswith("encoder")
    }
    return {**pretrained, **decoder}
