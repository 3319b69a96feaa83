"""Greedy, sampled and beam search, with one model or an ensemble.

All K hypotheses of a sentence share one cache, which only grows. A mask says which of its entries are a
hypothesis's own ancestors, so no key or value is ever copied to reorder the beam.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from umtkit.neural.batches import as_tensor, cut
from umtkit.neural.subwords import END, PAD
from umtkit.neural.transformer import Transformer
from umtkit.neural.workers import Worker, seed_of
from umtkit.ragged import Ragged

_BATCH_TOKENS = 8000  # of the source, times the hypotheses of each sentence
_GROUP = _ROWS = 32
GRACE = 3


class Decoder:
    """Some sentences, part of the way through their translation."""

    def __init__(
        self, models: Sequence[Transformer], source: Tensor, output_type: torch.dtype | None
    ) -> None:
        self._models = models
        self._tables = [model.table.to(output_type) for model in models]
        self._chance_type = output_type or torch.float32
        self._caches = [model.encode(source) for model in models]
        self._limits = 2 * ((source != PAD).sum(1) - 1) + 5
        self.rows = torch.arange(len(source), device=source.device)
        self.length = 0

    def step(self, symbols: Tensor, mask: Tensor | None = None) -> Tensor:
        """[B, K, V]: the ensemble's mean probability of each symbol that may follow `symbols`, [B, K]."""
        position = torch.tensor([self.length], device=symbols.device)
        each = (
            _logits(model.decode(symbols, position, mask, cache), table).softmax(2, dtype=self._chance_type)
            for model, table, cache in zip(self._models, self._tables, self._caches, strict=True)
        )
        chances = reduce(Tensor.add_, each)
        if len(self._models) > 1:
            chances /= len(self._models)
        chances[:, :, : END + (self.length == 0)] = 0  # No marker, and no empty translation.
        if (full := self._limits <= self.length).any():
            chances[full, :, END + 1 :] = 0
            chances[full, :, END] += torch.finfo(chances.dtype).tiny
        self.length += 1
        return chances

    def keep(self, going: Tensor, *others: Tensor) -> Sequence[Tensor]:
        """Drop the sentences that have ended, here and from each of `others`."""
        if going.all():
            return others
        places = going.nonzero()[:, 0]
        for cache in self._caches:
            cache.keep(places)
        self.rows, self._limits = self.rows[places], self._limits[places]
        return [other[places] for other in others]

    def blank(self) -> Tensor:
        """Room for the longest translation of each sentence."""
        return self.rows.new_full((len(self.rows), int(self._limits.max()) + 1), END)


def _logits(states: Tensor, table: Tensor) -> Tensor:
    rows = states.flatten(0, 1).to(table)
    # A CPU compiles its bfloat16 kernel afresh for each number of rows, so few numbers are used.
    padded = functional.pad(rows, (0, 0, 0, -len(rows) % _ROWS))
    return (padded @ table.T)[: len(rows)].view(*states.shape[:2], -1)


Search = Callable[[Decoder], Tensor]
"""Gives [B, positions]: each translation, filled out with END."""


def greedy(decoder: Decoder) -> Tensor:
    return _one_path(decoder, lambda chances: chances.max(2).indices)


def sampled(decoder: Decoder) -> Tensor:
    def draw(chances: Tensor) -> Tensor:
        sums = chances.cumsum(2)
        points = (1 - torch.rand_like(sums[:, :, -1:])) * sums[:, :, -1:]
        return torch.searchsorted(sums, points)[:, :, 0].clamp(END, sums.shape[2] - 1)

    return _one_path(decoder, draw)


def _one_path(decoder: Decoder, choose: Callable[[Tensor], Tensor]) -> Tensor:
    output = decoder.blank()
    symbols = output[:, :1].clone()
    while len(symbols):
        symbols = choose(decoder.step(symbols))
        output[decoder.rows, decoder.length - 1] = symbols[:, 0]
        [symbols] = decoder.keep(symbols[:, 0] != END, symbols)
    return output


def beam(size: int) -> Search:
    """The best hypothesis has the highest mean log-probability.

    A sentence ends once `size` hypotheses have, or once GRACE symbols that cost nothing would put no
    other ahead of the best.
    """
    return partial(_beam, size=size)


def _beam(decoder: Decoder, size: int) -> Tensor:
    output = decoder.blank()
    count, device = len(output), output.device
    paths = output[:, None, :1].clone()  # [B, K, length + 1]
    scores = torch.zeros(count, 1, device=device)
    mask = torch.ones(count, 1, 1, dtype=torch.bool, device=device)  # [B, K, entries of the cache]
    best, ended = torch.full((count,), -torch.inf, device=device), output.new_zeros(count)
    while len(paths):
        totals, parents, words = best_extensions(
            scores, decoder.step(paths[:, :, -1], mask[:, None]), 2 * size
        )
        every = torch.arange(len(paths), device=device)

        ends = (words[:, :size] == END) & totals[:, :size].isfinite()
        mean, place = (totals[:, :size] / decoder.length).masked_fill(~ends, -torch.inf).max(1)
        better = mean > best
        output[decoder.rows[better], : decoder.length - 1] = paths[every, parents[every, place], 1:][better]
        best, ended = best.maximum(mean), ended + ends.sum(1)

        scores, places = totals.masked_fill(words == END, -torch.inf).topk(size)
        chosen = every[:, None], parents.gather(1, places)
        paths = torch.cat([paths[chosen], words.gather(1, places)[:, :, None]], dim=2)
        own = torch.eye(size, dtype=torch.bool, device=device).expand(len(paths), -1, -1)
        mask = torch.cat([mask[chosen], own], dim=2)
        going = (ended < size) & (scores[:, 0] / (decoder.length + GRACE) > best)
        paths, scores, mask, best, ended = decoder.keep(going, paths, scores, mask, best, ended)
    return output


def best_extensions(scores: Tensor, chances: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each [B, count]: the highest of `scores + log(chances)`, with their hypotheses and their symbols.

    A maximum costs far less than a top-k. The best lie in the `count` groups of symbols whose maxima are
    highest, or among the few symbols that fill no group.
    """
    sentences, hypotheses, symbols = chances.shape
    groups = symbols // _GROUP
    members = torch.arange(_GROUP, device=chances.device) * groups
    peaks = chances[:, :, : groups * _GROUP].view(sentences, hypotheses, _GROUP, groups).amax(2)
    chosen = (
        (scores[:, :, None] + peaks.float().log()).flatten(1).topk(min(count, hypotheses * groups)).indices
    )
    every = torch.arange(hypotheses * symbols, device=chances.device).view(hypotheses, symbols)
    grouped = (every[:, :groups].flatten()[chosen][:, :, None] + members).flatten(1)
    places = torch.cat([grouped, every[:, groups * _GROUP :].flatten().expand(sentences, -1)], dim=1)
    totals = scores.gather(1, places // symbols) + chances.flatten(1).gather(1, places).float().log()
    totals, best = totals.topk(min(count, totals.shape[1]))
    places = places.gather(1, best)
    return totals, places // symbols, places % symbols


def translate(
    models: Sequence[Transformer],
    sentences: Ragged,
    search: Search,
    worker: Worker,
    *,
    hypotheses: int = 1,
    seed: Sequence[int] = (),
    output_type: torch.dtype | None = None,
) -> Ragged:
    """Subwords to subwords. Workers share the batches, and each gets all the translations.

    `output_type` is the precision of the output layer, the largest product in a step, and of its chances.
    """
    rows = list(sentences)
    # By content too, so that a line's batch, and so its rounding, does not depend on the lines' order.
    order = np.array(sorted(range(len(rows)), key=lambda row: (len(rows[row]), rows[row])), np.int64)
    found: dict[int, list[int]] = {}
    for model in models:
        model.eval()
    for number, batch in worker.share(cut(order, sentences.lengths, _BATCH_TOKENS // hypotheses)):
        torch.manual_seed(seed_of(*seed, number))
        with torch.inference_mode():
            output = search(Decoder(models, as_tensor(sentences[batch], worker.device), output_type)).tolist()
        found |= {row: path[: path.index(END)] for row, path in zip(batch.tolist(), output, strict=True)}
    found = worker.merged(found)
    return Ragged.from_rows(found[row] for row in range(len(rows)))
