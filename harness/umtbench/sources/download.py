"""Downloads that resume and retry. A file gets its final name only when it is complete and checked."""

import hashlib
import logging
import time
from collections.abc import Generator
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

from umtbench.common.errors import InputError

STALL_SECONDS = 60.0
RETRY_SECONDS = (1.0, 4.0, 15.0, 60.0)
"""The wait before each retry. After a try that brings new bytes, the sequence starts again."""
PARTIAL = ".partial"

_CHUNK = 2**16
_TEMPORARY_STATUSES = {408, 429, 500, 502, 503, 504}
_ALGORITHMS = {32: "md5", 64: "sha256"}

_log = logging.getLogger(__name__)


class _TemporaryError(InputError):
    """A failure that a retry may overcome."""


def download(url: str, path: Path, checksum: str | None = None) -> Path:
    """Save `url` as `path`, unless that file already has the expected SHA-256 or MD5."""
    if not (checksum and has_hash(path, checksum)):
        for _ in download_chunks(url, path, checksum):
            pass
    return path


def download_chunks(url: str, path: Path, checksum: str | None) -> Generator[bytes]:
    """Yield the bytes of `url` while saving them as `path`. A later call resumes where this one stopped."""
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
                has_length = yield from _append_rest(url, stored, partial)
                # Without a length or a hash, a broken transfer looks complete, so ask until no more comes.
                if has_length or checksum or stored.tell() == size:
                    break
            except _TemporaryError as error:
                if stored.tell() > size:
                    waits = iter(RETRY_SECONDS)
                if (wait := next(waits, None)) is None:
                    raise
                _log.warning("%s; trying again in %g s", error, wait)
                time.sleep(wait)
    if checksum and (actual := file_hash(partial, _ALGORITHMS[len(checksum)])) != checksum:
        partial.unlink()
        raise InputError(
            f"{url} is cut off or damaged, or another file: its hash is not {checksum} but {actual}"
        )
    partial.replace(path)


def _append_rest(url: str, stored: BinaryIO, partial: Path) -> Generator[bytes, None, bool]:
    """Append the bytes that `stored` lacks, and return whether the server said where the file ends.

    The end of `stored` is requested again and compared, to check that the file has not changed.
    """
    # Every command that reads a file imports this module, and few of them download.
    import requests
    import urllib3

    size = stored.tell()
    start = max(0, size - _CHUNK)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        with requests.get(url, headers=headers, stream=True, timeout=STALL_SECONDS) as response:
            status = response.status_code
            if status >= HTTPStatus.BAD_REQUEST and status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                error_type = _TemporaryError if status in _TEMPORARY_STATUSES else InputError
                raise error_type(f"{url} answered {status} {response.reason}")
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
        raise InputError(f"{url} has changed since part of it was downloaded; run again to start over")
    except urllib3.exceptions.ProtocolError as error:
        raise _TemporaryError(f"the download of {url} was cut off") from error
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        # If there never was a connection, it is better to try the next source or to report it than to wait.
        was_connected = size > 0 or isinstance(error, requests.ReadTimeout | urllib3.exceptions.HTTPError)
        error_type = _TemporaryError if was_connected else InputError
        raise error_type(f"cannot download {url}: {_root_cause(error)}") from error
    finally:
        stored.seek(0, 2)


def file_hash(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def has_hash(path: Path, checksum: str) -> bool:
    return path.is_file() and file_hash(path, _ALGORITHMS[len(checksum)]) == checksum


def _root_cause(error: BaseException) -> BaseException:
    """The innermost error, such as "timed out". requests wraps it in three others that are hard to read."""
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return _root_cause(cause) if cause else error
