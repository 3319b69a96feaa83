"""The one reader and writer of line-oriented text. A line ends at `\\n` or `\\r\\n` and nowhere else."""

import lzma
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from xopen import xopen

from umtbench.common.atomic import replacing
from umtbench.common.errors import InputError
from umtbench.common.names import escaped

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

MAX_LINE_BYTES = 2**20
MAX_FILE_BYTES = 64 * 2**30
MAX_HELD_LINES = 2_000_000
MAX_COMPRESSION = 100  # Ordinary text compresses about 4 times.
_ANY_COMPRESSION_BYTES = 4 * 2**20

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def iter_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, plain or compressed, without their ends or a byte-order mark."""
    with reading(path):
        check_size(path)
        with decompressed(path) as stream:
            yield from decoded(stream, path)


def decompressed(source: Path | IO[bytes]) -> IO[bytes]:
    return xopen(source, "rb", threads=0)


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turn an error of reading or decompressing into an InputError that names the file."""
    try:
        yield
    except (OSError, EOFError, lzma.LZMAError, zlib.error, ZstdError) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from error


def decoded(stream: IO[bytes], name: object, *, blank_bad_lines: bool = False) -> Iterator[str]:
    size, raws = 0, iter(partial(stream.readline, MAX_LINE_BYTES + 3), b"")
    for number, raw in enumerate(raws, 1):
        size += len(raw)
        _check_size(name, size)
        try:
            yield _decode(raw.removesuffix(b"\n").removesuffix(b"\r"), name, number)
        except InputError:
            if not blank_bad_lines:
                raise
            while raw and not raw.endswith(b"\n"):
                raw = next(raws, b"")
                size += len(raw)
                _check_size(name, size)
            yield ""


def read_lines(path: Path) -> list[str]:
    return list(iter_lines(path))


def read_bounded(path: Path, limit: int) -> list[str]:
    """Read all the lines of a user's file, but refuse it if its decompressed size is over `limit` bytes."""
    with reading(path):
        size = SizeLimit(path, limit, path)
    lines = []
    for line in iter_lines(path):
        size.add(len(line.encode()) + 1, lines=1)
        lines.append(line)
    return lines


class SizeLimit:
    """Counts what is read from a file that will be held in memory, and refuses it once that is too much."""

    def __init__(self, name: object, limit: int, path: Path | None = None) -> None:
        """With `path`, the file is also refused if it expands far more than text does."""
        self._name, self._limit, self._plausible = name, limit, limit
        self._bytes = self._lines = 0
        if path and path.is_file():  # A pipe has no size.
            self._plausible = max(_ANY_COMPRESSION_BYTES, MAX_COMPRESSION * path.stat().st_size)

    def add(self, size: int, *, lines: int = 0) -> None:
        self._bytes += size
        self._lines += lines
        if self._bytes > self._limit:
            raise InputError(
                f"{self._name} is over the limit of {self._limit // 2**20:,} MiB for such a file"
            )
        if self._bytes > self._plausible:
            raise InputError(
                f"{self._name} holds over {MAX_COMPRESSION} times its own size, which ordinary text never "
                "does; if it is the right file, decompress it first"
            )
        if self._lines > MAX_HELD_LINES:
            raise InputError(f"{self._name} is over the limit of {MAX_HELD_LINES:,} lines for such a file")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write one line for each item, atomically."""
    with replacing(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)


def printable(text: str) -> str:
    """Remove the control codes that would act on a terminal."""
    return _TERMINAL_CODES.sub("", text)


def check_utf8(name: str) -> None:
    """Raise ValueError if a path or an argument is not UTF-8, because JSON could not store it."""
    if (shown := escaped(name)) != name:
        raise ValueError(f"{shown} is not UTF-8, so umtbench cannot use it; give a name in UTF-8")


def check_size(path: Path) -> None:
    """Refuse a file that is over the limit on disk, without reading it."""
    _check_size(path, path.stat().st_size)


def _check_size(path: object, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**30} GiB a file; use part of it")


def _decode(raw: bytes, path: object, number: int) -> str:
    if len(raw) > MAX_LINE_BYTES:
        raise InputError(
            f"{path}, line {number}: over the limit of {MAX_LINE_BYTES // 2**20} MiB a line; "
            "put one sentence on each line, and end lines with \\n"
        )
    try:
        line = raw.decode("utf-8-sig" if number == 1 else "utf-8")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}, line {number}: not UTF-8 ({error.reason}); save it as UTF-8") from None
    if "\0" in line:
        raise InputError(f"{path}, line {number}: not UTF-8 text (it holds a NUL byte); save it as UTF-8")
    return line
