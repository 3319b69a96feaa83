"""A container's output in a log of bounded size."""

from collections.abc import Iterable
from pathlib import Path

HEAD_BYTES = 15 * 2**20
TAIL_BYTES = 2**20


def append_capped(log: Path, chunks: Iterable[bytes]) -> None:
    """Keep the start as it comes, and the end, where the cause of a failure is."""
    room, seen, tail = HEAD_BYTES, 0, bytearray()
    with log.open("ab", buffering=0) as stream:
        for chunk in chunks:
            seen += len(chunk)
            stream.write(chunk[:room])
            tail += chunk[room:]
            del tail[:-TAIL_BYTES]
            room = max(0, room - len(chunk))
        if (dropped := seen - HEAD_BYTES - TAIL_BYTES) > 0:
            stream.write(f"\n[{dropped:,} bytes of this log were dropped]\n".encode())
        stream.write(tail)
