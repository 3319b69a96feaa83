"""Greedy, sampled and beam search, with one model or an ensemble."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce

import numpy as np
import torch
from torch import Tensor

from umtkit import _native
from umtkit.neural.batches import as_tensor, split_into_batches
from umtkit.neural.linear import linear
from umtkit.neural.subwords import END, PAD
from umtkit.neural.transformer import Transformer
from umtkit.neural.workers import Worker, seed_of
from umtkit.ragged import Ragged

_BATCH_TOKENS = 8000  # of the source, times the hypotheses of each sentence
_NARROW = 128  # Up to this width, the fixed cost of a step matters more, so batches are twice as large.
_GROUP = 32
LOOKAHEAD = 3


def _is_native(source: Tensor) -> bool:
    """Whether search uses the C++ kernels, which need the tensors in main memory."""
    return source.is_cpu


class Decoder:
    """The state of a batch of sentences during search."""

    def __init__(
        self, models: Sequence[Transformer], source: Tensor, output_type: torch.dtype | None
    ) -> None:
        self._models, self._native = models, _is_native(source)
        self._tables = [model.table.to(output_type) for model in models]
        self._probability_type = output_type or torch.float32
        self._caches = [model.encode(source, native=self._native) for model in models]
        self._source_lengths = (source != PAD).sum(1) - 1
        self._limits = 2 * self._source_lengths + 5
        # The markers before END are never output.
        self._barred = torch.arange(len(self._tables[0]), device=source.device) < END
        self.rows = torch.arange(len(source), device=source.device)
        self.length = 0

    def restrict(self, length_ratio: float, barred: Tensor | None) -> None:
        """Before the first step, set a lower limit on the length, and mark in [V] what is never output."""
        self._limits = (length_ratio * self._source_lengths).long() + 5
        if barred is not None:
            self._barred |= barred

    def step(self, symbols: Tensor, mask: Tensor | None = None) -> Tensor:
        """[B, K, V]: the ensemble's mean probability of each symbol that may follow `symbols`, [B, K]."""
        per_model = (
            logits.softmax(2, dtype=self._probability_type) for logits in self._logits(symbols, mask)
        )
        probabilities = reduce(Tensor.add_, per_model)
        if len(self._models) > 1:
            probabilities /= len(self._models)
        barred, full = self._constraints()
        probabilities.masked_fill_(barred, 0)
        if full.any():
            probabilities[full, :, END + 1 :] = 0
            probabilities[full, :, END] += torch.finfo(probabilities.dtype).tiny
        self.length += 1
        return probabilities

    def best(
        self, symbols: Tensor, mask: Tensor | None, scores: Tensor, count: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Take a step, and return its `best_extensions`."""
        if not self._native:
            return best_extensions(scores, self.step(symbols, mask), count)
        # NumPy has no bfloat16, so the kernel gets its bits.
        logits = [
            (each.view(torch.uint16) if each.dtype == torch.bfloat16 else each).flatten(0, 1).numpy()
            for each in self._logits(symbols, mask)
        ]
        barred, full = self._constraints()
        totals, places = _native.best_extensions(
            logits, scores.numpy(), ~barred.numpy(), full.numpy(), END, count, torch.get_num_threads()
        )
        self.length += 1
        parents, words = np.divmod(places.reshape(-1, count), len(barred))
        return torch.from_numpy(totals.reshape(-1, count)), torch.from_numpy(parents), torch.from_numpy(words)

    def most_probable(self, symbols: Tensor) -> Tensor:
        """Take a step with one hypothesis, and return [B, 1]: the most probable symbol."""
        if not self._native:
            return self.step(symbols).max(2).indices
        return self.best(symbols, None, torch.zeros_like(symbols, dtype=torch.float32), 1)[2]

    def _logits(self, symbols: Tensor, mask: Tensor | None) -> Iterator[Tensor]:
        position = torch.tensor([self.length], device=symbols.device)
        for model, table, cache in zip(self._models, self._tables, self._caches, strict=True):
            yield linear(model.decode(symbols, position, mask, cache).to(table), table)

    def _constraints(self) -> tuple[Tensor, Tensor]:
        """[V]: the symbols that cannot come next. [B]: the sentences that must end now."""
        barred = self._barred
        if self.length == 0:
            barred = barred.clone()
            barred[END] = True  # A translation is never empty.
        return barred, self._limits <= self.length

    def keep(self, is_open: Tensor, *others: Tensor) -> Sequence[Tensor]:
        """Drop the sentences that have ended, here and from each of `others`."""
        if is_open.all():
            return others
        places = is_open.nonzero()[:, 0]
        for cache in self._caches:
            cache.keep(places)
        self.rows, self._limits = self.rows[places], self._limits[places]
        return [other[places] for other in others]

    def empty_output(self) -> Tensor:
        """An output tensor that can hold the longest translation of each sentence."""
        return self.rows.new_full((len(self.rows), int(self._limits.max()) + 1), END)


SearchFunction = Callable[[Decoder], Tensor]
"""Returns [B, positions]: each translation, padded with END."""


def greedy(decoder: Decoder) -> Tensor:
    return _one_path(decoder, decoder.most_probable)


def restricted(search: SearchFunction, length_ratio: float, barred: Tensor | None) -> SearchFunction:
    def run(decoder: Decoder) -> Tensor:
        decoder.restrict(length_ratio, barred)
        return search(decoder)

    return run


def sampled(decoder: Decoder) -> Tensor:
    def draw(symbols: Tensor) -> Tensor:
        sums = decoder.step(symbols).cumsum(2)
        points = (1 - torch.rand_like(sums[:, :, -1:])) * sums[:, :, -1:]
        return torch.searchsorted(sums, points)[:, :, 0].clamp(END, sums.shape[2] - 1)

    return _one_path(decoder, draw)


def _one_path(decoder: Decoder, next_symbols: Callable[[Tensor], Tensor]) -> Tensor:
    output = decoder.empty_output()
    symbols = output[:, :1].clone()
    while len(symbols):
        symbols = next_symbols(symbols)
        output[decoder.rows, decoder.length - 1] = symbols[:, 0]
        [symbols] = decoder.keep(symbols[:, 0] != END, symbols)
    return output


def beam(size: int) -> SearchFunction:
    """Beam search. The best hypothesis is the one with the highest mean log-probability.

    The search for a sentence stops when `size` hypotheses have ended. It also stops when no open hypothesis
    could beat the best one, even if its next LOOKAHEAD symbols had probability 1.
    """
    return partial(_beam, size=size)


def _beam(decoder: Decoder, size: int) -> Tensor:
    output = decoder.empty_output()
    count, device = len(output), output.device
    paths = output[:, None, :1].clone()  # [B, K, length + 1]
    scores = torch.zeros(count, 1, device=device)
    mask = torch.ones(count, 1, 1, dtype=torch.bool, device=device)  # [B, K, entries of the cache]
    best, ended = torch.full((count,), -torch.inf, device=device), output.new_zeros(count)
    while len(paths):
        totals, parents, words = decoder.best(paths[:, :, -1], mask[:, None], scores, 2 * size)
        batch = torch.arange(len(paths), device=device)

        ends = (words[:, :size] == END) & totals[:, :size].isfinite()
        mean, place = (totals[:, :size] / decoder.length).masked_fill(~ends, -torch.inf).max(1)
        better = mean > best
        output[decoder.rows[better], : decoder.length - 1] = paths[batch, parents[batch, place], 1:][better]
        best, ended = best.maximum(mean), ended + ends.sum(1)

        scores, places = totals.masked_fill(words == END, -torch.inf).topk(size)
        chosen = batch[:, None], parents.gather(1, places)
        paths = torch.cat([paths[chosen], words.gather(1, places)[:, :, None]], dim=2)
        diagonal = torch.eye(size, dtype=torch.bool, device=device).expand(len(paths), -1, -1)
        mask = torch.cat([mask[chosen], diagonal], dim=2)
        is_open = (ended < size) & (scores[:, 0] / (decoder.length + LOOKAHEAD) > best)
        paths, scores, mask, best, ended = decoder.keep(is_open, paths, scores, mask, best, ended)
    return output


def best_extensions(scores: Tensor, probabilities: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each [B, count]: the highest of `scores + log(probabilities)`, with their hypotheses and their symbols.

    A maximum costs far less than a top-k. The best symbols are in the `count` groups whose maxima are
    highest, or among the few symbols that are left over after grouping.
    """
    sentences, hypotheses, symbols = probabilities.shape
    groups = symbols // _GROUP
    members = torch.arange(_GROUP, device=probabilities.device) * groups
    peaks = probabilities[:, :, : groups * _GROUP].view(sentences, hypotheses, _GROUP, groups).amax(2)
    chosen = (
        (scores[:, :, None] + peaks.float().log()).flatten(1).topk(min(count, hypotheses * groups)).indices
    )
    indices = torch.arange(hypotheses * symbols, device=probabilities.device).view(hypotheses, symbols)
    grouped = (indices[:, :groups].flatten()[chosen][:, :, None] + members).flatten(1)
    places = torch.cat([grouped, indices[:, groups * _GROUP :].flatten().expand(sentences, -1)], dim=1)
    totals = scores.gather(1, places // symbols) + probabilities.flatten(1).gather(1, places).float().log()
    totals, best = totals.topk(min(count, totals.shape[1]))
    places = places.gather(1, best)
    return totals, places // symbols, places % symbols


def translate(
    models: Sequence[Transformer],
    sentences: Ragged,
    search: SearchFunction,
    worker: Worker,
    *,
    hypotheses: int = 1,
    seed: Sequence[int] = (),
    output_type: torch.dtype | None = None,
) -> Ragged:
    """Translate subwords into subwords. The workers divide the batches, and each gets all translations.

    `output_type` is the precision of the output layer, the largest product in a step, and of its softmax.
    """
    rows = list(sentences)
    # Ties are sorted by content, so that a line's batch and its rounding do not depend on the input's order.
    order = np.array(sorted(range(len(rows)), key=lambda row: (len(rows[row]), rows[row])), np.int64)
    translations: dict[int, list[int]] = {}
    for model in models:
        model.eval()
    tokens = _BATCH_TOKENS * (2 if models[0].table.shape[1] <= _NARROW else 1)
    batches = split_into_batches(order, sentences.lengths, tokens // hypotheses)
    for number, batch in worker.share(batches):
        torch.manual_seed(seed_of(*seed, number))
        with torch.inference_mode():
            output = search(Decoder(models, as_tensor(sentences[batch], worker.device), output_type)).tolist()
        for row, path in zip(batch.tolist(), output, strict=True):
            translations[row] = path[: path.index(END)]
    translations = worker.merged(translations)
    return Ragged.from_rows(translations[row] for row in range(len(rows)))
