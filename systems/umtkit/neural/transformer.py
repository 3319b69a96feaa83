"""The Transformer (Vaswani et al. 2017), with one embedding table for both languages and the output.

Shapes: B sentences, S source and T target positions, K hypotheses, D the width, H heads, V subwords.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from umtkit.neural.loss import smoothed_loss
from umtkit.neural.settings import NetworkSettings
from umtkit.neural.subwords import END, PAD

# On an H100 or a B200, torch prefers cuDNN's attention, which builds a plan for each new shape. Batches have
# many shapes, and search has a new one at every step. The other kernels need no plan.
torch.backends.cuda.enable_cudnn_sdp(False)


@dataclass
class LayerMemory:
    """The keys and values that one decoder layer attends to, stacked as [2, B, H, positions, D / H]."""

    source: Tensor
    past: Tensor | None = None


@dataclass
class SearchCache:
    """The state of a search."""

    source_mask: Tensor  # [B, 1, 1, S]
    layers: list[LayerMemory]

    def keep(self, sentences: Tensor) -> None:
        self.source_mask = self.source_mask[sentences]
        for layer in self.layers:
            layer.source = layer.source.index_select(1, sentences)
            layer.past = None if layer.past is None else layer.past.index_select(1, sentences)


class Dropout(nn.Module):
    """Dropout that is faster on a CPU, where random numbers are slow: each one is used for four values."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.rate) or x.device.type != "cpu":
            return functional.dropout(x, self.rate, self.training)
        draws = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.int16)[: x.numel()].view(x.shape) >= int((self.rate - 0.5) * 2**16)
        return x * kept.to(x.dtype).div_(1 - self.rate)


class Layer(nn.Module):
    def __init__(self, settings: NetworkSettings, *, decodes: bool) -> None:
        super().__init__()
        width = settings.width
        self.heads, self.pre_norm = settings.heads, settings.pre_norm
        self.activation = functional.gelu if settings.activation == "gelu" else torch.relu_
        self.attention_dropout = settings.attention_dropout
        # These attribute names are the keys of the stored weights. `own` is self-attention.
        self.own_in, self.own_out = _linear(width, 3 * width), _linear(width, width)
        if decodes:
            self.query, self.source_in = _linear(width, width), _linear(width, 2 * width)
            self.source_out = _linear(width, width)
        self.widen, self.narrow = _linear(width, settings.hidden), _linear(settings.hidden, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3 if decodes else 2))
        self.dropout = Dropout(settings.dropout)

    def forward(
        self,
        x: Tensor,
        mask: Tensor | None,
        memory: LayerMemory | None = None,
        source_mask: Tensor | None = None,
    ) -> Tensor:
        """`x` is [B, positions, D]. `mask` says which current and past positions each one attends to."""
        dropout = self.attention_dropout if self.training else 0

        def attend_to_self(x: Tensor) -> Tensor:
            parts = self.split(self.own_in(x), 3)
            query, *seen = parts.unbind()
            if memory and not self.training:
                memory.past = parts[1:] if memory.past is None else torch.cat([memory.past, parts[1:]], dim=3)
                seen = [*memory.past]
            return self.own_out.forward(_attend(query, seen, mask, dropout))

        x = self._block(0, x, attend_to_self)
        if memory:

            def attend_to_source(x: Tensor) -> Tensor:
                return self.source_out.forward(
                    _attend(self.split(self.query(x), 1).squeeze(0), memory.source, source_mask, dropout)
                )

            x = self._block(1, x, attend_to_source)
        return self._block(-1, x, lambda x: self.narrow(self.activation(self.widen(x))))

    def split(self, x: Tensor, parts: int) -> Tensor:
        """[B, positions, parts * D] as [parts, B, H, positions, D / H]."""
        return x.view(*x.shape[:2], parts, self.heads, -1).permute(2, 0, 3, 1, 4)

    def _block(self, number: int, x: Tensor, compute: Callable[[Tensor], Tensor]) -> Tensor:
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

    def forward(self, source: Tensor, target: Tensor, smoothing: float) -> Tensor:
        """The cross-entropy of `target`, summed over its subwords."""
        real = target != PAD
        return smoothed_loss(self.states(source, target)[real], self.table, target[real], smoothing)

    def states(self, source: Tensor, target: Tensor) -> Tensor:
        """[B, T, D]: the states that predict each subword of `target` from those before it."""
        positions = torch.arange(target.shape[1], device=target.device)
        shifted = functional.pad(target[:, :-1], (1, 0), value=END)
        return self.decode(shifted, positions, positions <= positions[:, None], self.encode(source))

    def encode(self, source: Tensor) -> SearchCache:
        mask = (source != PAD)[:, None, None, :]
        x = self._encoder_states(source, mask)
        layers = [layer for layer in self.decoder if isinstance(layer, Layer)]
        return SearchCache(mask, [LayerMemory(layer.split(layer.source_in(x), 2)) for layer in layers])

    def decode(self, symbols: Tensor, positions: Tensor, mask: Tensor | None, cache: SearchCache) -> Tensor:
        """`symbols` is [B, T] for whole sentences, or [B, K] for a step of search, which `cache` keeps."""
        x = self._input(symbols, positions, side=1)
        for layer, memory in zip(self.decoder, cache.layers, strict=True):
            x = layer(x, mask, memory, cache.source_mask)
        return self.decoder_norm.forward(x)

    def _encoder_states(self, source: Tensor, mask: Tensor) -> Tensor:
        x = self._input(source, torch.arange(source.shape[1], device=source.device), side=0)
        for layer in self.encoder:
            x = layer(x, mask)
        return self.encoder_norm.forward(x)

    def _input(self, symbols: Tensor, positions: Tensor, side: int) -> Tensor:
        """What the first layer gets. `side` is 0 for the encoder, and 1 for the decoder."""
        return self.dropout.forward(self._embed(symbols, positions))

    def _embed(self, symbols: Tensor, positions: Tensor) -> Tensor:
        width = self.table.shape[1]
        angles = positions[:, None] * 1e-4 ** torch.linspace(0, 1, width // 2, device=symbols.device)
        waves = torch.cat([angles.sin(), angles.cos()], dim=1).to(self.table.dtype)
        return functional.embedding(symbols, self.table) * math.sqrt(width) + waves


def _attend(query: Tensor, keys_and_values: Iterable[Tensor], mask: Tensor | None, dropout: float) -> Tensor:
    """Multi-head attention. The result is [B, positions, D]."""
    key, value = keys_and_values
    if query.is_cpu and query.dtype == torch.bfloat16:  # Only in this case is the fused kernel slower.
        scores = query @ key.mT * query.shape[-1] ** -0.5
        weights = (scores if mask is None else scores.masked_fill(~mask, -torch.inf)).softmax(-1)
        mixed = functional.dropout(weights, dropout) @ value
    else:
        mixed = functional.scaled_dot_product_attention(query, key, value, mask, dropout)
    return torch.flatten(mixed.transpose(1, 2), 2)


def _linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
