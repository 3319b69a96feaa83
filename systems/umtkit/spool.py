"""Arrays too large for memory, in temporary files that are deleted when the process ends."""

import mmap
import os
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

SMALL_BYTES = 2**20
"""An array of up to this size is read into memory, because each memory map uses up a file descriptor."""


class Spool:
    """Builds an array on disk, by appending rows. `row` is the shape of one row."""

    def __init__(self, dtype: DTypeLike, *row: int) -> None:
        self._dtype, self._row = dtype, row
        self._file = tempfile.SpooledTemporaryFile(SMALL_BYTES)  # noqa: SIM115
        self.rows = 0

    def add(self, rows: NDArray[Any]) -> None:
        self._file.write(np.ascontiguousarray(rows, self._dtype).reshape(-1).data)
        self.rows += len(rows)

    def finish(self) -> NDArray[Any]:
        """The whole array, read-only."""
        with self._file as file:
            size = file.tell()
            file.seek(0)
            if size <= SMALL_BYTES:
                return np.frombuffer(file.read(), self._dtype).reshape(self.rows, *self._row)
            return np.asarray(np.memmap(file, self._dtype, "r", shape=(self.rows, *self._row)))


def release(*arrays: NDArray[Any]) -> None:
    """Take the pages of mapped arrays out of resident memory. The next read maps them again."""
    for array in arrays:
        owner: object = array
        while isinstance(owner, np.ndarray):
            owner = owner.base
        # A private mapping that was written to would lose its changes.
        if isinstance(owner, mmap.mmap) and memoryview(owner).readonly:
            owner.madvise(mmap.MADV_DONTNEED)


class Buckets:
    """Records on disk that are added in any order. They can be read once, one bucket at a time."""

    def __init__(self, count: int, dtype: DTypeLike = np.uint8) -> None:
        self._count, self._dtype = count, np.dtype(dtype)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._starts: list[NDArray[np.int64]] = []

    def add(self, records: NDArray[Any], starts: NDArray[np.int64]) -> None:
        """Add `records[starts[b] : starts[b + 1]]` to each bucket `b`."""
        self._starts.append(self._file.tell() + starts * self._dtype.itemsize)
        self._file.write(records.data)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        with self._file as file:
            file.flush()
            for bucket in range(self._count):
                spans = (map(int, starts[bucket : bucket + 2]) for starts in self._starts)
                pieces = [os.pread(file.fileno(), end - start, start) for start, end in spans]
                yield np.frombuffer(b"".join(pieces), self._dtype)
