"""Downloads that are whole and checked, or leave nothing behind."""

import hashlib
import logging
from pathlib import Path

import requests

from umtbench.atomic import replacing
from umtbench.errors import InputError

STALL_SECONDS = 60.0

_log = logging.getLogger(__name__)


def download(url: str, path: Path, sha256: str | None = None) -> Path:
    """Save `url` as `path`, unless that file already has the expected hash."""
    if sha256 and has_hash(path, sha256):
        return path
    _log.info("Downloading %s", url)
    try:
        with requests.get(url, stream=True, timeout=STALL_SECONDS) as response:
            response.raise_for_status()
            received = hashlib.sha256()
            with replacing(path) as stream:
                for chunk in response.iter_content(2**16):
                    received.update(chunk)
                    stream.write(chunk)
                if sha256 and received.hexdigest() != sha256:
                    raise InputError(f"{url} is cut off or damaged: its hash is not the one in the index")
    except requests.exceptions.ChunkedEncodingError as error:
        raise InputError(f"the download of {url} was cut off") from error
    except requests.HTTPError as error:
        raise InputError(f"{url} answered {response.status_code} {response.reason}") from error
    except requests.RequestException as error:
        raise InputError(f"cannot download {url}: {_root_cause(error)}") from error
    return path


def has_hash(path: Path, sha256: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == sha256


def _root_cause(error: BaseException) -> BaseException:
    """requests wraps "timed out" or "Connection refused" in three layers of object addresses."""
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return _root_cause(cause) if cause else error
