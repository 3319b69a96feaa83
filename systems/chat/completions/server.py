"""Single requests to the server. Nothing here tries a request again."""

import asyncio
import json
import logging
from collections.abc import Awaitable
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from completions.answers import Answer
from completions.failures import Filtered, TemporaryFailure, TimedOut, TooLong, Unreachable, failure_of, shown
from completions.settings import Body, ChatSettings

_CONNECT_SECONDS = 10
_INTERRUPTED = ("error", "abort", "insufficient_system_resource")

logging.getLogger("httpx2").setLevel(logging.WARNING)  # It logs a line for every request.


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    """The client's own classes do not check a response, and require fields that some servers leave out."""

    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Usage | None = None


class Server:
    def __init__(self, settings: ChatSettings) -> None:
        self._settings, self._url, key = settings, settings.address.url, settings.address.key()
        self._options: openai.RequestOptions = {} if key else {"headers": {"Authorization": openai.omit}}
        self._client = openai.AsyncOpenAI(
            base_url=self._url,
            # Without a value, the client would read OPENAI_API_KEY.
            api_key=key or "not sent",
            # The client's own retries pause only the request that failed.
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            # A redirect, or a proxy in front of this machine's own server, would take the text elsewhere.
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                mounts=dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]")),
            ),
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def model_names(self) -> list[str]:
        listing = await self._json(self._client.get("/models", cast_to=bytes, options=self._options))
        try:
            return [str(model["id"]) for model in listing["data"]]
        except (KeyError, TypeError):
            return []

    async def ask(self, body: Body) -> Answer:
        request = self._client.post("/chat/completions", body=body, cast_to=bytes, options=self._options)
        try:
            return self._answer_in(await self._json(request))
        except TooLong as failure:
            return Answer(ending="too long", complaint=str(failure))
        except Filtered:
            return Answer(ending="refused")

    async def _json(self, request: Awaitable[bytes]) -> Any:
        """The response, or None if it is not JSON."""
        seconds = self._settings.request_timeout
        try:
            # The client's timeout is for each read, so it never ends a response that arrives too slowly.
            async with asyncio.timeout(seconds):
                content = await request
        except TimeoutError:
            raise TimedOut(
                f"{self._url} did not answer within system.request_timeout, which is {seconds:g} seconds"
            ) from None
        except openai.APIConnectionError as error:
            cause = shown(str(error.__cause__ or "") or error.message, self._settings)
            raise Unreachable(f"the connection to {self._url} failed ({cause})") from None
        except openai.APIStatusError as error:
            raise failure_of(error.status_code, error.response.headers, error.body, self._settings) from None
        try:
            return json.loads(content.decode("utf-8-sig", errors="replace"))
        except ValueError:
            return None

    def _answer_in(self, response: Any) -> Answer:
        # A gateway that has sent its status already reports a failure in the body.
        if isinstance(response, dict) and (error := response.get("error")):
            status = error.get("code") if isinstance(error, dict) else None
            raise failure_of(status if isinstance(status, int) else 500, {}, error, self._settings)
        malformed = TemporaryFailure(f"{self._url} sent something that is not a chat completion")
        try:
            completion = _Completion.model_validate(response)
        except ValidationError:
            raise malformed from None
        choice, usage = completion.choices[0], completion.usage or _Usage()
        refused = choice.finish_reason == "content_filter" or (choice.message and choice.message.refusal)
        if not choice.message and not refused:
            raise malformed
        if choice.finish_reason in _INTERRUPTED:
            raise TemporaryFailure(f"{self._url} ended a reply early ({choice.finish_reason})")
        return Answer(
            text="" if refused or not choice.message else self._storable(choice.message.text),
            ending="refused" if refused else "cut off" if choice.finish_reason == "length" else "complete",
            model=self._storable(completion.model or ""),
            input_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
        )

    def _storable(self, text: str) -> str:
        """JSON can carry half of a surrogate pair, which UTF-8 cannot."""
        return self._settings.address.without_key(text.encode(errors="ignore").decode())
