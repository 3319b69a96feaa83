"""What a failed HTTP request means: the message for the user, and whether a retry may help."""

import ssl
from http import HTTPStatus

import requests
import urllib3

from umtbench.common.errors import InputError
from umtbench.sources.retries import LONGEST_WAIT_SECONDS, OutageError

_TEMPORARY_STATUSES = {408, 429, 500, 502, 503, 504}
# In urllib3, a refused connection and an unknown host are kinds of ConnectTimeoutError.
_NO_CONNECTION = (
    urllib3.exceptions.ConnectTimeoutError,
    urllib3.exceptions.ProxyError,
    ssl.SSLCertVerificationError,
)


def check_response(url: str, response: requests.Response) -> None:
    """Raise an error unless the response holds a file, or says that the file ends before the range."""
    answer = f"{url} answered {response.status_code} {response.reason}"
    if response.status_code in _TEMPORARY_STATUSES:
        wait = _requested_wait(response)
        if wait > LONGEST_WAIT_SECONDS:
            answer += f" and asks for a wait of over {LONGEST_WAIT_SECONDS:g} s"
            answer += f" (Retry-After: {response.headers['Retry-After']})"
        elif wait:
            answer += f" and asks for a wait of {wait:.0f} s"
        raise OutageError(answer, requested_wait=wait)
    if not response.ok and response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
        raise InputError(answer)
    if response.ok and response.headers.get("Content-Type", "").startswith("text/html"):
        raise InputError(f"{url} answered with a web page, such as one for signing in, not a file")


def explain(url: str, error: Exception) -> InputError:
    """The error to raise in place of one from requests or urllib3."""
    if isinstance(error, urllib3.exceptions.ProtocolError):
        return OutageError(f"the download of {url} was cut off")
    causes = _causes(error)
    # The innermost error, such as "timed out", is the only one that is easy to read.
    message = f"cannot download {url}: {causes[-1]}"
    # Both libraries report a malformed address as a ValueError.
    if isinstance(error, ValueError | requests.TooManyRedirects):
        return InputError(message)
    return OutageError(message, was_connected=not any(isinstance(cause, _NO_CONNECTION) for cause in causes))


def _requested_wait(response: requests.Response) -> float:
    """The seconds in `Retry-After`, which holds a number or a date. Zero if it is missing or malformed."""
    try:
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return 0


def _causes(error: BaseException) -> list[BaseException]:
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return [error, *_causes(cause)] if cause else [error]
