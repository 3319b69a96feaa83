"""When a failed download is tried again, and after how long.

urllib3's `Retry` cannot do this, because it stops watching a request once the headers have arrived.
"""

import logging
from time import sleep
from urllib.parse import urlsplit

from umtbench.common.errors import InputError

RETRY_SECONDS: tuple[float, ...] = (1.0, 4.0, 15.0, 60.0)
"""The wait before each retry, unless the server asks for a longer one."""
LONGEST_WAIT_SECONDS = 300.0
"""If a server asks for a longer wait, the download fails at once."""

_reached_hosts: set[str] = set()

_log = logging.getLogger(__name__)


class OutageError(InputError):
    """A failure of the server or of the network, and not of one file. It may pass with time."""

    def __init__(self, message: str, *, was_connected: bool = True, requested_wait: float = 0) -> None:
        super().__init__(message)
        self.was_connected = was_connected
        self.requested_wait = requested_wait


class Retries:
    """The retries of one download."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._used = 0

    def note_progress(self) -> None:
        """New bytes have arrived, so the sequence of waits starts again."""
        _reached_hosts.add(urlsplit(self._url).netloc)
        self._used = 0

    def wait_or_raise(self, error: OutageError) -> None:
        host = urlsplit(self._url).netloc
        if error.was_connected:
            _reached_hosts.add(host)
        # If the host was never reached, the machine is probably offline, and long waits would not help.
        waits = RETRY_SECONDS if host in _reached_hosts else RETRY_SECONDS[:1]
        if self._used >= len(waits) or error.requested_wait > LONGEST_WAIT_SECONDS:
            raise error
        wait = max(waits[self._used], error.requested_wait)
        self._used += 1
        _log.warning("%s; trying again in %.0f s (retry %d of %d)", error, wait, self._used, len(waits))
        sleep(wait)
