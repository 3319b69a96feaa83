"""The one reader and writer of line-oriented text. A line ends at `\\n` or `\\r\\n` and nowhere else."""

import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from xopen import xopen

from umtbench.atomic import replacing
from umtbench.errors import InputError

MAX_LINE_BYTES = 2**20
MAX_FILE_BYTES = 64 * 2**30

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
    """Say in which file a fault of reading lies."""
    try:
        yield
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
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
                _check_size(name, size := size + len(raw))
            yield ""


def read_lines(path: Path) -> list[str]:
    """All the lines of a file; see `iter_lines`."""
    return list(iter_lines(path))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write one line for each item, atomically."""
    with replacing(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)


def printable(text: str) -> str:
    """Without codes that would act on a terminal."""
    return _TERMINAL_CODES.sub("", text)


def check_size(path: Path) -> None:
    """Refuse a file that is over the limit as it lies on disk, without reading it."""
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
