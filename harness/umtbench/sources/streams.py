"""A readable file over an iterator of byte chunks."""

import io
from collections.abc import Iterator
from typing import IO, Any


def stream_of(chunks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Chunks(chunks))


class _Chunks(io.RawIOBase):
    def __init__(self, received: Iterator[bytes]) -> None:
        self._received, self._rest = filter(None, received), b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or next(self._received, b"")
        taken, self._rest = self._rest[: len(buffer)], self._rest[len(buffer) :]
        buffer[: len(taken)] = taken
        return len(taken)
