"""What the model is given for each line. No text of a line is ever left out."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from hf_system.checkpoint import Checkpoint
from hf_system.codes import Direction, set_direction
from hf_system.encoding import Encoder
from hf_system.lengths import halves, token_ratio
from umtkit.errors import ToolkitError
from umtkit.prompting import template
from umtkit.prompting.languages import read_overrides
from umtkit.prompting.prompts import Prompt, Prompter, PromptSettings
from umtkit.stats import count

_TEMPLATES = {
    "sequence-to-sequence": template.FOR_SEQUENCE_TO_SEQUENCE,
    "chat": template.FOR_CHAT,
    "completion": template.FOR_COMPLETION,
}
_TRANSLATION_MODEL_RATIO = 1.5  # Its vocabulary was made for both languages.
# Multiples of the expected length: the context must have room for the first; search stops at the second.
_ROOM, _LIMIT, _SPARE_TOKENS = 1.25, 2, 32
_DECODER_START = 2  # tokens: the start and the language


@dataclass(frozen=True)
class ModelInput:
    text: str  # a line, or a piece of one
    ids: tuple[int, ...]
    limit: int  # of new tokens
    prompt: Prompt | None


class Inputs:
    def __init__(
        self,
        checkpoint: Checkpoint,
        model: Path,
        params: Mapping[str, object],
        languages: tuple[str, str],
        max_tokens: int,
    ) -> None:
        settings = PromptSettings.read(params)
        checkpoint.check_takes(settings)
        self._checkpoint, self._max_tokens = checkpoint, max_tokens
        self.direction, self.prompter, self._ratio = Direction(), None, _TRANSLATION_MODEL_RATIO
        if checkpoint.kind == "translation":
            self.direction = set_direction(
                checkpoint.tokenizer, *languages, read_overrides(settings.languages)
            )
        self._encoder = Encoder(checkpoint)
        if checkpoint.kind != "translation":
            self.prompter = Prompter(
                model, params, languages, _TEMPLATES[checkpoint.kind], self._encoder.escape
            )
            self._ratio = token_ratio(*languages, self._encoder.pieces)

    def __call__(self, line: str) -> list[ModelInput]:
        """A stripped line that is not blank. If it is too long, it loses examples, and then is divided."""
        expected = self._ratio * len(self._encoder.pieces(self._encoder.escape(line)))
        limit = self._max_tokens or math.ceil(_LIMIT * expected) + _SPARE_TOKENS
        needed, context = min(limit, math.ceil(_ROOM * expected) + 1), self._checkpoint.context
        for dropped, (ids, prompt) in enumerate(self._from_longest(line)):
            room = context - (len(ids) if self._checkpoint.is_causal else _DECODER_START)
            if len(ids) <= context and room >= needed:
                count("examples_dropped", dropped)
                return [ModelInput(line, tuple(ids), min(limit, room), prompt)]
        if len(line) == 1:
            raise ToolkitError(
                f"the prompt leaves no room for text in a context of {context} tokens; "
                "shorten system.prompt and system.system_message, or raise system.context"
            )
        return [piece for half in halves(line) for piece in self(half)]

    def _from_longest(self, line: str) -> Iterator[tuple[list[int], Prompt | None]]:
        if self.prompter is None:
            yield self._encoder.text(self.direction.tag + self._encoder.escape(line)), None
            return
        whole = self.prompter(line)
        for dropped in range(len(whole.examples) + 1):
            prompt = replace(whole, examples=whole.examples[dropped:])
            yield self._encoder.prompt(prompt), prompt
