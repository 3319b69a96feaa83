"""The Transformer (Vaswani et al. 2017), with one embedding table for both languages and the output.

Shapes: B sentences, S source and T target positions, K hypotheses, D the width, V subwords.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from umtkit.neural.attention import Cache, NativeCache, TorchCache, self_attention
from umtkit.neural.linear import Linear
from umtkit.neural.loss import smoothed_loss
from umtkit.neural.settings import NetworkSettings
from umtkit.neural.subwords import END, PAD

Sublayer = Callable[[Tensor], Tensor]


class Dropout(nn.Module):
    """Dropout that is faster on a CPU, where random numbers are slow: each one is used for four values."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return x
        if not x.is_cpu:
            return functional.dropout(x, self.rate)
        draws = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.int16)[: x.numel()].view(x.shape) >= int((self.rate - 0.5) * 2**16)
        return x * kept.to(x.dtype).div_(1 - self.rate)


class Layer(nn.Module):
    def __init__(self, settings: NetworkSettings, *, decodes: bool) -> None:
        super().__init__()
        width = settings.width
        self.pre_norm = settings.pre_norm
        self.activation = functional.gelu if settings.activation == "gelu" else torch.relu_
        # These attribute names are the keys of the stored weights. `own` is self-attention.
        self.own_in, self.own_out = Linear(width, 3 * width), Linear(width, width)
        if decodes:
            self.query, self.source_in = Linear(width, width), Linear(width, 2 * width)
            self.source_out = Linear(width, width)
        self.widen, self.narrow = Linear(width, settings.hidden), Linear(settings.hidden, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3 if decodes else 2))
        self.dropout = Dropout(settings.dropout)

    def forward(
        self, x: Tensor, attend_to_self: Sublayer, attend_to_source: Sublayer | None = None
    ) -> Tensor:
        """`x` is [..., D]. The two kinds of attention get its projections."""
        x = self._block(0, x, lambda x: self.own_out(attend_to_self(self.own_in(x))))
        if attend_to_source:
            x = self._block(1, x, lambda x: self.source_out(attend_to_source(self.query(x))))
        return self._block(-1, x, lambda x: self.narrow(self.activation(self.widen(x))))

    def _block(self, number: int, x: Tensor, compute: Sublayer) -> Tensor:
        norm = self.norms[number]
        result: Tensor = x + self.dropout(compute(norm(x) if self.pre_norm else x))
        return result if self.pre_norm else norm(result)


class Transformer(nn.Module):
    """A sentence ends with END and is padded with PAD. END also starts the decoder."""

    def __init__(self, symbols: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(symbols, settings.width) * settings.width**-0.5)
        self.encoder = nn.ModuleList(Layer(settings, decodes=False) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(Layer(settings, decodes=True) for _ in range(settings.layers))
        self.encoder_norm, self.decoder_norm = (
            nn.LayerNorm(settings.width) if settings.pre_norm else nn.Identity() for _ in range(2)
        )
        self.dropout = Dropout(settings.dropout)
        self._settings = settings

    def forward(self, source: Tensor, target: Tensor, smoothing: float) -> Tensor:
        """The cross-entropy of `target`, summed over its subwords."""
        real = target != PAD
        return smoothed_loss(self.states(source, target)[real], self.table, target[real], smoothing)

    def states(self, source: Tensor, target: Tensor) -> Tensor:
        """[B, T, D]: the states that predict each subword of `target` from those before it."""
        positions = torch.arange(target.shape[1], device=target.device)
        shifted = functional.pad(target[:, :-1], (1, 0), value=END)
        return self.decode(shifted, positions, positions <= positions[:, None], self.encode(source))

    def encode(self, source: Tensor, *, native: bool = False) -> Cache:
        """`native` asks for the cache that is only for search on a CPU."""
        real, heads = source != PAD, self._settings.heads
        x = self._encoder_states(source, real[:, None, None, :])
        sources = [layer.source_in(x) for layer in self.decoder if isinstance(layer, Layer)]
        if native:
            return NativeCache(sources, real, heads)
        return TorchCache(sources, real, heads, self._attention_dropout)

    def decode(self, symbols: Tensor, positions: Tensor, mask: Tensor | None, cache: Cache) -> Tensor:
        """`symbols` is [B, T] for whole sentences, or [B, K] for a step of search, which `cache` keeps."""
        x = cache.start_step(self._input(symbols, positions, side=1), mask)
        for number, layer in enumerate(self.decoder):
            x = layer(x, partial(cache.attend_to_self, number), partial(cache.attend_to_source, number))
        return self.decoder_norm.forward(cache.end_step(x))

    @property
    def _attention_dropout(self) -> float:
        return self._settings.attention_dropout if self.training else 0

    def _encoder_states(self, source: Tensor, mask: Tensor) -> Tensor:
        x = self._input(source, torch.arange(source.shape[1], device=source.device), side=0)
        attend = partial(
            self_attention, heads=self._settings.heads, mask=mask, dropout=self._attention_dropout
        )
        for layer in self.encoder:
            x = layer(x, attend)
        return self.encoder_norm.forward(x)

    def _input(self, symbols: Tensor, positions: Tensor, side: int) -> Tensor:
        """What the first layer gets. `side` is 0 for the encoder, and 1 for the decoder."""
        return self.dropout.forward(self._embed(symbols, positions))

    def _embed(self, symbols: Tensor, positions: Tensor) -> Tensor:
        width = self.table.shape[1]
        angles = positions[:, None] * 1e-4 ** torch.linspace(0, 1, width // 2, device=symbols.device)
        waves = torch.cat([angles.sin(), angles.cos()], dim=1).to(self.table.dtype)
        return functional.embedding(symbols, self.table) * math.sqrt(width) + waves
