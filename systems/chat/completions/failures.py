"""The ways in which a request fails: which of them a retry can mend, and the remedy for the others."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

from completions.settings import ChatSettings
from umtkit.errors import ToolkitError

_LONGEST_MESSAGE = 400
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|max.model.len|maximum (model|context) length|reduce the length"
    r"|(prompt|input) is too long|maximum number of tokens",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|invalid_prompt")
_NO_CREDIT = re.compile(r"insufficient_quota|billing_hard_limit|credit balance|insufficient balance", re.I)


class TemporaryFailure(ToolkitError):
    """The same request may succeed later."""


class Unreachable(TemporaryFailure):
    """There was no connection to the server."""


class TimedOut(TemporaryFailure):
    """The server took the request, and did not answer in time."""


class Busy(TemporaryFailure):
    """The server wants fewer requests. `seconds` is the wait that it asked for, or else 0."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class TooLong(ToolkitError):
    """One prompt does not fit in the model's context. The others may."""


class Filtered(ToolkitError):
    """A content filter refused one prompt."""


def failure_of(
    status: int, headers: Mapping[str, str], error: object, settings: ChatSettings
) -> ToolkitError:
    """`error` is the server's account of the failure: a JSON value, or text."""
    address, details = settings.address, str(error)
    answered = f"{address.url} answered {status}"
    if message := shown(_message_in(error), settings):
        answered += f" ({message})"

    if status == 401 or (status == 403 and not address.key()):
        # This message is left out, since it is the one in which servers repeat a key.
        problem = "refused the key" if address.key() else "needs a key"
        return ToolkitError(f"{address.url} {problem} ({status}); set the variable {address.key_variable}")
    if status == 402 or _NO_CREDIT.search(details):
        return ToolkitError(f"{answered}; the account's quota is used up, so add credit to it")
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(details)):
        return TooLong(answered)
    if status in (400, 403) and _FILTERED.search(details):
        return Filtered(answered)
    seconds = retry_after(headers)
    if status in (429, 503, 529) or (status >= 500 and seconds):
        return Busy(answered, seconds)
    if status in (408, 409) or (status >= 500 and status != 501):
        return TemporaryFailure(answered)
    return ToolkitError(f"{answered}; {_remedy(status, details, settings)}")


def shown(message: str, settings: ChatSettings) -> str:
    """A server's text as one short line, with no piece of the key."""
    line = " ".join(settings.address.without_key_pieces(message).split())
    return "".join(filter(str.isprintable, line))[:_LONGEST_MESSAGE]


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that `Retry-After` asks for, or 0. A date is compared with the server's own clock."""
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        seconds = float(value)
        return max(0, seconds) if math.isfinite(seconds) else 0
    then, now = parsedate_tz(value), parsedate_tz(headers.get("date", ""))
    with suppress(ValueError, OverflowError):
        if then:
            return max(0, mktime_tz(then) - (mktime_tz(now) if now else time.time()))
    return 0


def _message_in(error: object) -> str:
    if isinstance(error, dict):
        error = error.get("message") or error.get("detail") or error
    return "" if error is None else str(error)


def _remedy(status: int, details: str, settings: ChatSettings) -> str:
    if 300 <= status < 400:
        return "a redirect is not followed, so give the final address as system.url"
    if status == 403 or re.search(r"api.key", details, re.IGNORECASE):
        return f"check that the key in {settings.address.key_variable} may use system.model"
    if status in (404, 405, 501):
        return "check system.model, and system.url, which usually ends in /v1"
    if "max_completion_tokens" in details or "max_tokens" in details:
        other = "max_completion_tokens" if settings.max_tokens_field == "max_tokens" else "max_tokens"
        return f"pass system.max_tokens_field={other}, or another system.max_tokens"
    if "temperature" in details:
        return """pass system.temperature=1, and if that fails too, system.extra='{"temperature": null}'"""
    if re.search(r"\bseed\b", details):
        return """pass system.extra='{"seed": null}'"""
    return "check system.model and system.extra"
