"""A system's `{cache}`, which several jobs use at once."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from umtbench import locks
from umtbench.folders import remove_folder


@dataclass(frozen=True)
class SharedCache:
    path: Path

    @property
    def _marker(self) -> Path:
        return self.path.with_name("spoilt-by-edit")

    @property
    def spoilt(self) -> bool:
        """Whether it may hold the work of other code than the recorded one."""
        return self._marker.exists()

    def spoil(self) -> None:
        self._marker.touch()

    def hold(self) -> BinaryIO:
        """Empty it if it is spoilt and nobody holds it. Then it stays, until the file returned is closed."""
        lock = self.path.with_name("lock")
        if self.spoilt:
            with suppress(BlockingIOError), locks.acquire(lock, wait=False):
                remove_folder(self.path)
                self._marker.unlink(missing_ok=True)
        return locks.acquire(lock, shared=True)
