"""Turning text into a model's token ids. A line's `</s>` or `<|im_end|>` stays ordinary text."""

import re
from datetime import date

from jinja2 import TemplateError

from hf_system.checkpoint import Checkpoint
from hf_system.codes import language_tokens
from umtkit.errors import ToolkitError
from umtkit.prompting.prompts import Prompt

# The text on each side of this noncharacter is tokenised separately. The option `split_special_tokens` would
# also split a chat template's own tokens, and a SentencePiece vocabulary has `</s>` as an ordinary piece.
_CUT = "\ufdd0"
_TODAY, _FIXED_DATE = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""), date(2025, 1, 1)


def _undated(chat_template: str) -> str:
    """Some chat templates write the date, which must not change a result."""
    return _TODAY.sub(lambda call: repr(_FIXED_DATE.strftime(call[2])), chat_template)


class Encoder:
    """Make one after the tokenizer's source language is set."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._tokenizer = tokenizer = checkpoint.tokenizer
        self._chat_template = _undated(tokenizer.get_chat_template()) if checkpoint.kind == "chat" else None
        special = {token.content for token in tokenizer.added_tokens_decoder.values() if token.special}
        special |= set(tokenizer.all_special_tokens)
        patterns = set(map(re.escape, special))
        if checkpoint.kind == "translation":  # Marian takes any text from `>>` to `<<` for a language.
            patterns |= {*map(re.escape, language_tokens(tokenizer).values()), ">>.*<<"}
        self._starts = re.compile(f"(?={'|'.join(sorted(patterns)) or '(?!)'}).", re.S)
        bare, whole = self.pieces("a"), tokenizer("a")["input_ids"]
        start = next(i for i in range(len(whole) + 1) if whole[i : i + len(bare)] == bare)
        self._before: list[int] = whole[:start]
        self._after: list[int] = [] if checkpoint.is_causal else whole[start + len(bare) :]

    def escape(self, text: str) -> str:
        return self._starts.sub(rf"\g<0>{_CUT}", text)

    def pieces(self, text: str) -> list[int]:
        """The ids of escaped text, with nothing around them."""
        parts = self._tokenizer(text.split(_CUT), add_special_tokens=False, verbose=False)["input_ids"]
        return [token for part in parts for token in part]

    def text(self, text: str) -> list[int]:
        """The ids of escaped text, between the tokens with which the model's inputs begin and end."""
        return [*self._before, *self.pieces(text), *self._after]

    def prompt(self, prompt: Prompt) -> list[int]:
        if self._chat_template is None:
            return self.text(prompt.text)
        try:
            rendered = self._tokenizer.apply_chat_template(
                prompt.messages,
                chat_template=self._chat_template,
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
        except TemplateError as error:
            remedy = "leave out system.system_message" if prompt.system else "pass system.chat_template=false"
            raise ToolkitError(f"the model's chat template refuses the prompt ({error}); {remedy}") from None
        return self.pieces(rendered)
