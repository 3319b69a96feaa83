"""Greedy or beam search in batches. It never samples, whatever the model's generation_config.json says."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import torch
from transformers import GenerationConfig, StoppingCriteriaList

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
        """A finished row goes on until its batch ends, so the longest prompt and reply must fit together."""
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
        self._config.max_length = max(ends)
        rows = self._network.generate(
            input_ids=padded((one.ids for one in batch), self._config.pad_token_id),
            attention_mask=padded(([1] * len(one.ids) for one in batch), 0),
            generation_config=self._config,
            stopping_criteria=StoppingCriteriaList([_stop_at(ends, self._is_last)]),
        )
        count("input_tokens", sum(len(one.ids) for one in batch))
        return [self._reply(row[start:end]) for row, end in zip(rows.tolist(), ends, strict=True)]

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


def _stop_at(ends: Sequence[int], is_last: Callable[[int], bool]) -> Callable[..., torch.Tensor]:
    """A stopping criterion that gives each input its own limit. Beam search has several rows for each."""

    def are_finished(rows: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
        each, length = len(rows) // len(ends), rows.shape[1]
        last = rows[:, -1].tolist()
        finished = [length >= ends[row // each] or is_last(token) for row, token in enumerate(last)]
        return torch.tensor(finished, device=rows.device)

    return are_finished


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
    return config(do_sample=False, num_beams=beams, eos_token_id=ends, pad_token_id=padding, **kept)
