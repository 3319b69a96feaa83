"""Greedy or beam search in batches. It never samples, whatever the model's generation_config.json says."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import torch
from transformers import GenerationConfig, StoppingCriteriaList
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from hf_system.checkpoint import Checkpoint
from hf_system.codes import Direction
from hf_system.inputs import ModelInput
from hf_system.settings import ModelSettings
from umtkit.errors import ToolkitError
from umtkit.prompting.replies import Reply
from umtkit.stats import count, record

log = logging.getLogger("umtkit.huggingface")

# What is kept of the model's own settings: the tokens that it must or must not write, and how beams compare.
_KEPT = (
    "bos_token_id",
    "decoder_start_token_id",
    "forced_bos_token_id",
    "bad_words_ids",
    "suppress_tokens",
    "renormalize_logits",
)
_KEPT_FOR_BEAMS = ("length_penalty", "early_stopping")
_FINISHED_SHARE = 0.25  # of a batch's rows, at which they are dropped


class Search:
    def __init__(
        self, checkpoint: Checkpoint, direction: Direction, settings: ModelSettings, device: str
    ) -> None:
        torch.backends.cuda.enable_cudnn_sdp(False)  # It builds a plan for each new shape, so at every step.
        self._checkpoint, self._batch = checkpoint, settings.batch
        self._network = checkpoint.load(settings.precision, device)
        self._config = _search_config(self._network.generation_config, checkpoint, direction, settings.beams)
        self._network.generation_config = self._config  # `generate` takes any unset value from here.
        self._is_last = cache(self._ends_reply)
        record("precision", str(self._network.dtype).removeprefix("torch."))
        record("search", "greedy" if self._config.num_beams == 1 else f"{self._config.num_beams} beams")

    def __call__(self, inputs: Iterable[ModelInput]) -> dict[str, Reply]:
        """The reply for each text. Batches depend only on the set of texts, so their order has no effect."""
        distinct = {one.text: one for one in inputs}.values()
        # The longest come first, so that a lack of memory shows at once.
        waiting = sorted(distinct, key=lambda one: (len(one.ids), one.text), reverse=True)
        replies: dict[str, Reply] = {}
        for batch in self._batches(waiting):
            try:
                replies |= zip((one.text for one in batch), self._generate(batch), strict=True)
            except torch.OutOfMemoryError:
                raise ToolkitError("the GPU has too little memory; lower system.batch") from None
            log.info("translated %d of %d", len(replies), len(waiting))
        return replies

    def _batches(self, waiting: Sequence[ModelInput]) -> Iterator[list[ModelInput]]:
        """Prompts are padded to one length, so the longest prompt and the longest reply must fit together."""
        batch: list[ModelInput] = []
        for one in waiting:
            if batch and (
                len(batch) == self._batch
                or (self._checkpoint.is_causal and len(batch[0].ids) + one.limit > self._checkpoint.context)
            ):
                yield batch
                batch = []
            batch.append(one)
        if batch:
            yield batch

    def _generate(self, batch: Sequence[ModelInput]) -> list[Reply]:
        is_causal, width = self._checkpoint.is_causal, len(batch[0].ids)

        def padded(rows: Iterable[Sequence[int]], value: int) -> torch.Tensor:
            tensors = [torch.tensor(row, device=self._network.device) for row in rows]
            return torch.nn.utils.rnn.pad_sequence(tensors, True, value, "left" if is_causal else "right")

        given = width if is_causal else 1
        start = given + (self._config.forced_bos_token_id is not None)
        ends = [start + one.limit for one in batch]
        ids = padded((one.ids for one in batch), self._config.pad_token_id)
        mask = padded(([1] * len(one.ids) for one in batch), 0)
        if is_causal and self._config.num_beams == 1:
            rows = self._continued(ids, mask, start, ends)
        else:
            rows = self._search(ids, mask, ends).sequences.tolist()
        count("input_tokens", sum(len(one.ids) for one in batch))
        return [self._reply(row[start:end]) for row, end in zip(rows, ends, strict=True)]

    def _continued(
        self, ids: torch.Tensor, mask: torch.Tensor, start: int, ends: list[int]
    ) -> list[list[int]]:
        """Greedy search that drops finished rows, so that one endless reply does not slow a whole batch."""
        rows: list[list[int]] = ids.tolist()
        active, past = list(range(len(rows))), None
        while True:
            result = self._search(ids, mask, [ends[row] for row in active], _FINISHED_SHARE, past)
            kept = []
            for place, (row, tokens) in enumerate(zip(active, result.sequences.tolist(), strict=True)):
                rows[row] = tokens
                if len(tokens) < ends[row] and not any(map(self._is_last, tokens[start:])):
                    kept.append(place)
            if not kept:
                return rows
            active, ids = [active[place] for place in kept], result.sequences[kept]
            mask = torch.nn.functional.pad(mask[kept], (0, ids.shape[1] - mask.shape[1]), value=1)
            past = _rows_of(result.cache, torch.tensor(kept))

    def _search(
        self, ids: torch.Tensor, mask: torch.Tensor, ends: Sequence[int], share: float = 1.0, past: Any = None
    ) -> Any:
        """Search until this share of the rows has finished. Each input has its own limit."""

        def are_finished(rows: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
            each, length = len(rows) // len(ends), rows.shape[1]  # Beam search has several rows for an input.
            last = enumerate(rows[:, -1].tolist())
            finished = [length >= ends[row // each] or self._is_last(token) for row, token in last]
            return torch.tensor(finished, device=rows.device) | (sum(finished) >= share * len(finished))

        self._config.max_length = max(ends)
        return self._network.generate(
            input_ids=ids,
            attention_mask=mask,
            generation_config=self._config,
            stopping_criteria=StoppingCriteriaList([are_finished]),
            cache=past,
        )

    def _reply(self, tokens: list[int]) -> Reply:
        last = next((place for place, token in enumerate(tokens) if self._is_last(token)), None)
        count("output_tokens", len(tokens) if last is None else last + 1)
        if last is not None:
            tokens = [token for token in tokens[: last + 1] if token not in self._config.eos_token_id]
        text = self._decode(tokens)
        return Reply(text.partition("\n")[0] if self._checkpoint.kind == "completion" else text, last is None)

    def _ends_reply(self, token: int) -> bool:
        is_completion = self._checkpoint.kind == "completion"
        return token in self._config.eos_token_id or (is_completion and "\n" in self._decode([token]))

    def _decode(self, tokens: list[int]) -> str:
        tokenizer = self._checkpoint.tokenizer
        return str(tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False))


def _rows_of(past: Any, rows: torch.Tensor) -> Any:
    """Some rows of the cache of attention. A recurrent model's state is computed again from the tokens."""
    layers = getattr(past, "layers", ())
    if not layers or any(type(layer) not in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers):
        return None
    past.reorder_cache(rows)
    return past


def _search_config(own: Any, checkpoint: Checkpoint, direction: Direction, beams: int) -> Any:
    tokenizer, beams = checkpoint.tokenizer, beams or own.num_beams or 1
    kept = {name: getattr(own, name, None) for name in _KEPT + (_KEPT_FOR_BEAMS if beams > 1 else ())}
    if direction.first_token is not None or checkpoint.is_causal:
        kept["forced_bos_token_id"] = direction.first_token
    if direction.start_token is not None:
        kept |= {"decoder_start_token_id": direction.start_token, "forced_bos_token_id": None}
    # A chat model's end of turn is often in only one of these two places.
    ends = own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id]
    ends = [token for token in dict.fromkeys([*ends, tokenizer.eos_token_id]) if token is not None]
    if not ends:
        raise ToolkitError("the model names no token that ends a text; set eos_token_id in its config.json")
    # A padding token that was added to the tokenizer may have no embedding.
    padding = ends[0] if checkpoint.is_causal else tokenizer.pad_token_id
    config: Any = GenerationConfig
    return config(
        do_sample=False,
        num_beams=beams,
        eos_token_id=ends,
        pad_token_id=padding,
        return_dict_in_generate=True,
        **kept,
    )
