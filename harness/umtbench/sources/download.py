"""Downloads that resume and retry. A file takes its name only when it is whole and checked."""

import hashlib
import logging
import time
from collections.abc import Generator
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

import requests
import urllib3

from umtbench.common.errors import InputError

STALL_SECONDS = 60.0
RETRY_SECONDS = (1.0, 4.0, 15.0, 60.0)
"""The waits before further tries. A try that brings new bytes starts them again."""
PARTIAL = ".partial"

_CHUNK = 2**16
_PASSING = {408, 429, 500, 502, 503, 504}
_ALGORITHMS = {32: "md5", 64: "sha256"}

_log = logging.getLogger(__name__)


class _Interrupted(InputError):
    """A fault that another try may not meet."""


def download(url: str, path: Path, checksum: str | None = None) -> Path:
    """Save `url` as `path`, unless that file already has the expected SHA-256 or MD5."""
    if not (checksum and has_hash(path, checksum)):
        for _ in chunks(url, path, checksum):
            pass
    return path


def chunks(url: str, path: Path, checksum: str | None) -> Generator[bytes]:
    """The bytes of `url`, while it is saved as `path`. If the reader stops, the next goes on from there."""
    partial = path.with_name(path.name + PARTIAL)
    partial.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("a+b") as stored:
        stored.seek(0)
        yield from iter(lambda: stored.read(_CHUNK), b"")
        _log.info("Downloading %s", url)
        waits = iter(RETRY_SECONDS)
        while True:
            size = stored.tell()
            try:
                told_length = yield from _rest(url, stored, partial)
                # With neither a length nor a hash, a cut looks like the end, so ask until nothing more comes.
                if told_length or checksum or stored.tell() == size:
                    break
            except _Interrupted as error:
                waits = iter(RETRY_SECONDS) if stored.tell() > size else waits
                if (wait := next(waits, None)) is None:
                    raise
                _log.warning("%s; trying again in %g s", error, wait)
                time.sleep(wait)
    if checksum and (found := file_hash(partial, _ALGORITHMS[len(checksum)])) != checksum:
        partial.unlink()
        raise InputError(
            f"{url} is cut off or damaged, or another file: its hash is not {checksum} but {found}"
        )
    partial.replace(path)


def _rest(url: str, stored: BinaryIO, partial: Path) -> Generator[bytes, None, bool]:
    """Append what `stored` lacks, and return whether the server said where the file ends.

    The end of `stored` is asked for again, to tell that the file is still the same.
    """
    size = stored.tell()
    start = max(0, size - _CHUNK)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        with requests.get(url, headers=headers, stream=True, timeout=STALL_SECONDS) as response:
            status = response.status_code
            if status >= HTTPStatus.BAD_REQUEST and status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                raise (_Interrupted if status in _PASSING else InputError)(
                    f"{url} answered {status} {response.reason}"
                )
            if response.ok and response.headers.get("Content-Type", "").startswith("text/html"):
                raise InputError(f"{url} answered with a web page, such as one for signing in, not a file")
            stored.seek(0 if status == HTTPStatus.OK else start)
            for chunk in response.raw.stream(_CHUNK, decode_content=False) if response.ok else ():
                if not chunk.startswith(known := stored.read(len(chunk))):
                    break
                stored.write(new := chunk[len(known) :])
                yield new
            else:
                if stored.tell() >= size:
                    return "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
        partial.unlink()
        raise InputError(f"{url} has changed since part of it was downloaded; run again to start afresh")
    except urllib3.exceptions.ProtocolError as error:
        raise _Interrupted(f"the download of {url} was cut off") from error
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        # With no connection at all, the next source or the message is worth more than waiting.
        passing = size or isinstance(error, requests.ReadTimeout | urllib3.exceptions.HTTPError)
        raise (_Interrupted if passing else InputError)(
            f"cannot download {url}: {_root_cause(error)}"
        ) from error
    finally:
        stored.seek(0, 2)


def file_hash(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def has_hash(path: Path, checksum: str) -> bool:
    return path.is_file() and file_hash(path, _ALGORITHMS[len(checksum)]) == checksum


def _root_cause(error: BaseException) -> BaseException:
    """requests wraps "timed out" or "Connection refused" in three layers of object addresses."""
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return _root_cause(cause) if cause else error
