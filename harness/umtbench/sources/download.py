"""Downloads that resume and retry. A file gets its final name only when it is complete and checked."""

import hashlib
import logging
from collections.abc import Generator
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

from umtbench.common.errors import InputError
from umtbench.sources.retries import OutageError, Retries

CONNECT_SECONDS = 15.0
STALL_SECONDS = 60.0
PARTIAL = ".partial"

_CHUNK = 2**16
_ALGORITHMS = {32: "md5", 64: "sha256"}

_log = logging.getLogger(__name__)


class _WrongBytesError(InputError):
    """The bytes that have arrived are not the file's, and have been deleted."""


def download(url: str, path: Path, checksum: str | None = None) -> Path:
    """Save `url` as `path`, unless that file already has the expected SHA-256 or MD5."""
    if checksum and has_hash(path, checksum):
        return path
    partial = _partial_path(path)
    resumes = partial.is_file() and partial.stat().st_size > 0
    try:
        for _ in download_chunks(url, path, checksum):
            pass
    except _WrongBytesError:
        if not (checksum and resumes):
            raise
        # The wrong bytes may be the earlier ones, which another mirror may have sent.
        _log.warning("The part of %s that was downloaded earlier does not fit; starting over", path.name)
        return download(url, path, checksum)
    return path


def download_chunks(url: str, path: Path, checksum: str | None) -> Generator[bytes]:
    """Yield the bytes of `url` while saving them as `path`. A later call resumes where this one stopped."""
    partial = _partial_path(path)
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    # In the mode "a+b", Python damages a file whose large buffer is both read and written.
    with partial.open("r+b") as stored:
        yield from iter(lambda: stored.read(_CHUNK), b"")
        _log.info("Downloading %s", url)
        retries = Retries(url)
        while True:
            size = stored.tell()
            try:
                has_length = yield from _append_rest(url, stored, partial)
            except OutageError as error:
                if stored.tell() > size:
                    retries.note_progress()
                retries.wait_or_raise(error)
                continue
            retries.note_progress()
            stored.flush()
            # Without a length, a broken transfer looks complete. Ask until the hash fits or no more comes.
            if has_length or stored.tell() == size or (checksum and has_hash(partial, checksum)):
                break
    if checksum and (actual := file_hash(partial, _ALGORITHMS[len(checksum)])) != checksum:
        partial.unlink()
        raise _WrongBytesError(
            f"{url} is cut off or damaged, or another file: its hash is not {checksum} but {actual}"
        )
    partial.replace(path)


def _partial_path(path: Path) -> Path:
    return path.with_name(path.name + PARTIAL)


def _append_rest(url: str, stored: BinaryIO, partial: Path) -> Generator[bytes, None, bool]:
    """Append the bytes that `stored` lacks, and return whether the server said where the file ends.

    The end of `stored` is requested again and compared, to check that the file has not changed.
    """
    # Every command that reads a file imports this module, and few of them download.
    import requests
    import urllib3

    from umtbench.sources.request_errors import check_response, explain

    size = stored.tell()
    start = max(0, size - _CHUNK)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    timeouts = (CONNECT_SECONDS, STALL_SECONDS)
    try:
        with requests.get(url, headers=headers, stream=True, timeout=timeouts) as response:
            check_response(url, response)
            has_length = response.raw.length_remaining is not None or response.raw.chunked
            stored.seek(0 if response.status_code == HTTPStatus.OK else start)
            for chunk in response.raw.stream(_CHUNK, decode_content=False) if response.ok else ():
                if not chunk.startswith(known := stored.read(len(chunk))):
                    break
                stored.write(new := chunk[len(known) :])
                yield new
            else:
                # A connection that closes within the headers looks like an empty file without a length.
                if response.ok and not has_length and stored.tell() < max(size, 1):
                    raise OutageError(f"the download of {url} was cut off")
                if stored.tell() >= size:
                    return has_length
        partial.unlink()
        raise _WrongBytesError(f"{url} has changed since part of it was downloaded; run again to start over")
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise explain(url, error) from error
    finally:
        stored.seek(0, 2)


def file_hash(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def has_hash(path: Path, checksum: str) -> bool:
    return path.is_file() and file_hash(path, _ALGORITHMS[len(checksum)]) == checksum
