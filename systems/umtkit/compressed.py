"""Arrays in a Zstandard stream, arranged so that they compress well. No value is changed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from umtkit import files
from umtkit.errors import ToolkitError
from umtkit.ragged import BLOCK_VALUES, Floats
from umtkit.spool import Spool

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}


def to_half_precision(values: Floats) -> Floats:
    """Round to 11 significant bits. Such values are stored in half the space."""
    with np.errstate(over="ignore"):
        return values.astype(np.float16).astype(np.float32)


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    with files.open_atomically(path) as file, zstd.ZstdFile(file, "w", options=_OPTIONS) as stream:
        yield cast(IO[bytes], stream)


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    try:
        with zstd.ZstdFile(path) as stream:
            yield cast(IO[bytes], stream)
            stream.read()  # The checksum is at the end.
    except (zstd.ZstdError, EOFError, ValueError) as error:
        raise ToolkitError(f"{path} is damaged: {error}") from None


def write_plain(stream: IO[bytes], array: NDArray[Any]) -> None:
    np.lib.format.write_array(stream, np.ascontiguousarray(array), allow_pickle=False)


def read_plain(stream: IO[bytes]) -> NDArray[Any]:
    return np.asarray(np.lib.format.read_array(stream, allow_pickle=False))


def write_numbers(stream: IO[bytes], values: NDArray[Any]) -> None:
    """Write a vector in the narrowest type that holds it: all the first bytes, then the second, and so on."""
    narrow = np.ascontiguousarray(values, _narrowest_type(values))
    write_plain(stream, values[:0])
    write_plain(stream, narrow[:0])
    for byte in narrow.view(np.uint8).reshape(-1, narrow.itemsize).T:
        write_plain(stream, byte)
        stream.flush()  # Each run of bytes gets its own Huffman code.


def read_numbers(stream: IO[bytes]) -> NDArray[Any]:
    original, narrow = read_plain(stream).dtype, read_plain(stream).dtype
    interleaved = np.column_stack([read_plain(stream) for _ in range(narrow.itemsize)])
    return interleaved.view(narrow).ravel().astype(original, copy=False)


def _narrowest_type(values: NDArray[Any]) -> np.dtype[Any]:
    if values.dtype.kind in "iu" and values.min(initial=0) == 0:
        return np.min_scalar_type(values.max(initial=0))
    if values.dtype == np.float32 and np.array_equal(to_half_precision(values), values):
        return np.dtype(np.float16)
    return values.dtype


def write_array(stream: IO[bytes], array: NDArray[Any]) -> None:
    """Write an array of any size, a block at a time. Rising integers are written as their differences."""
    write_plain(stream, np.array(array.shape, np.int64))
    values = array.reshape(-1)
    for start in range(0, len(values) or 1, BLOCK_VALUES):
        block = values[start : start + BLOCK_VALUES]
        rising = block.dtype.kind == "i" and bool((block[1:] >= block[:-1]).all())
        write_plain(stream, np.array([rising]))
        write_numbers(stream, np.diff(block, prepend=np.zeros(1, block.dtype)) if rising else block)


def read_array(stream: IO[bytes]) -> NDArray[Any]:
    """The result is read-only. If it is large, it is in a temporary file."""

    def read_block() -> NDArray[Any]:
        [rising], block = read_plain(stream), read_numbers(stream)
        return np.cumsum(block, dtype=block.dtype) if rising else block

    shape, first = read_plain(stream), read_block()
    spool = Spool(first.dtype)
    spool.add(first)
    while spool.rows < shape.prod():
        spool.add(read_block())
    return spool.finish().reshape(shape)
