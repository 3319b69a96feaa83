"""The parameters of `chat` that concern the server, and the body of a request."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

from completions.address import Address
from umtkit.errors import ToolkitError
from umtkit.settings import Settings

Body = dict[str, object]
Messages = Sequence[Mapping[str, str]]

_RESERVED = ("model", "messages", "n", "stream")


class ChatSettings(Settings):
    url: str
    model: str
    temperature: float
    max_tokens: int
    max_tokens_field: str
    extra: str
    concurrency: int
    request_timeout: float
    retries: int
    max_unanswered: float

    @classmethod
    def read(cls, params: Mapping[str, object]) -> Self:
        """Read the parameters, and refuse those with which no request can be made."""
        settings = cls.model_validate({name: params[name] for name in cls.model_fields})
        settings.address.key()
        if not settings.model.strip():
            raise ToolkitError(
                "it has no default model; pass system.model=NAME, with the server's name for it"
            )
        settings.body([], seed=None)
        return settings

    @cached_property
    def address(self) -> Address:
        return Address.parse(self.url)

    def body(self, messages: Messages, seed: int | None) -> Body:
        """A field that `extra` sets to null is left out."""
        fields = {
            "model": self.model,
            "messages": messages,
            "temperature": self.temperature,
            self.max_tokens_field: self.max_tokens,
            "seed": seed,
        }
        return {name: value for name, value in (fields | self._extra_fields).items() if value is not None}

    @cached_property
    def _extra_fields(self) -> Body:
        try:
            fields = json.loads(self.extra or "{}")
            json.dumps(fields, allow_nan=False)
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            raise ToolkitError("""system.extra must be a JSON object, as in system.extra='{"top_p": 0.9}'""")
        if reserved := [name for name in _RESERVED if name in fields]:
            raise ToolkitError(f"system.extra may not set `{reserved[0]}`; remove it")
        # Otherwise the server could sample while all seeds share one answer, or the reverse.
        if "temperature" in fields and (fields["temperature"] is not None or not self.temperature):
            raise ToolkitError("system.extra may not choose the temperature; pass system.temperature")
        if fields.get("seed") is not None:
            raise ToolkitError(
                "system.extra may not choose the seed, because each job has its own; remove it"
            )
        return fields
