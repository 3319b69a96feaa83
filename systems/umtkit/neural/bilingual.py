"""One Transformer for both directions, as in XLM (Lample and Conneau 2019)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from umtkit.neural.settings import NetworkSettings
from umtkit.neural.transformer import Transformer

POSITIONS = 512  # more than the longest output of search


class BilingualTransformer(Transformer):
    """Each position also gets the embedding of its language, which alone chooses the output's language."""

    def __init__(self, symbols: int, settings: NetworkSettings) -> None:
        super().__init__(symbols, settings)
        width = settings.width
        self.languages = nn.Parameter(torch.randn(2, width) * width**-0.5)
        self.positions = None
        if settings.learned_positions:
            self.positions = nn.Parameter(torch.randn(POSITIONS, width) * width**-0.5)
            self.input_norm = nn.LayerNorm(width)
        # The languages of the input and of the output. Language 0 is the cell's source.
        self.direction: tuple[int | Tensor, int | Tensor] = (0, 1)

    def _input(self, symbols: Tensor, positions: Tensor, side: int) -> Tensor:
        language = self.languages[self.direction[side]]
        if self.positions is None:
            x = self._embed(symbols, positions) + language * len(self.languages.T) ** 0.5
        else:
            words = functional.embedding(symbols, self.table)
            places = functional.embedding(positions, self.positions)
            x = self.input_norm(words + places + language)
        return self.dropout.forward(x)
