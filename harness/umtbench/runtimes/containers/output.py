"""Limits what a container writes to its log and to the folder `out`."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from umtbench.common.redaction import redacted

LOG_HEAD_BYTES = 15 * 2**20
LOG_TAIL_BYTES = 2**20


def append_to_log(log: Path, chunks: Iterable[bytes], secrets: Mapping[str, str]) -> None:
    """Write the start of the output as it arrives, and then its end, which shows the cause of a failure."""
    room, total, tail = LOG_HEAD_BYTES, 0, bytearray()
    with log.open("ab", buffering=0) as stream:
        # Redact now, in case the harness is killed. A secret that spans chunks is redacted later.
        for chunk in (redacted(chunk, secrets) for chunk in chunks):
            total += len(chunk)
            stream.write(chunk[:room])
            tail += chunk[room:]
            del tail[:-LOG_TAIL_BYTES]
            room = max(0, room - len(chunk))
        if (dropped := total - LOG_HEAD_BYTES - LOG_TAIL_BYTES) > 0:
            stream.write(f"\n[{dropped:,} bytes of this log were dropped]\n".encode())
        stream.write(tail)


def has_larger_file(folder: str | Path, size: int) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return any(entry.stat(follow_symlinks=False).st_size > size for entry in entries)
    return False
