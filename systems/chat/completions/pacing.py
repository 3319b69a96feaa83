"""When the workers may send: a pause that they all share, and the waits before a retry."""

import asyncio
import random
import time
from contextlib import suppress

_FIRST_WAIT, _LONGEST_WAIT = 1, 60


class Pacer:
    def __init__(self) -> None:
        self._resume_at = 0.0
        self._stopped = asyncio.Event()

    def pause_all(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, self.now() + seconds)

    def stop(self) -> None:
        """End every wait. Requests that were sent already go on."""
        self._stopped.set()

    async def may_send(self, own_wait: float = 0) -> bool:
        """Wait for `own_wait` seconds and for the shared pause. Returns False after `stop`."""
        own_end = self.now() + own_wait
        while not self._stopped.is_set() and (left := max(own_end, self._resume_at) - self.now()) > 0:
            await self.sleep(left)
        return not self._stopped.is_set()

    def now(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)


def backoff(failures: int) -> float:
    """The wait doubles with each failure. A random part keeps workers from all coming back at once."""
    return min(_FIRST_WAIT << (failures - 1), _LONGEST_WAIT) * random.uniform(1, 1.25)
