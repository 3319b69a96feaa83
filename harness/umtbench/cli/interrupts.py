"""Ctrl-C and SIGTERM, which end a command quickly whatever it is doing."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from umtbench.cli.output import flush_streams

INTERRUPTED = 130
CLEANUP_SECONDS = 1.5

# SIGINT too: a shell starts background commands with it ignored.
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def ending_on_interrupt() -> Iterator[None]:
    """A signal raises KeyboardInterrupt in the block, and the process ends with status 130.

    If that takes over CLEANUP_SECONDS, it ends at once. The harness is safe against `kill -9`, so this is
    safe too: files appear whole, and commands and containers are removed by processes of their own.
    """
    interrupted = ended = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        # A second signal must not break off the cleanup.
        if not (interrupted or ended):
            interrupted = True
            # Python prints an exception that it cannot raise, as in a `__del__`.
            sys.unraisablehook = lambda _: None
            with suppress(OSError):
                os.write(2, b"interrupted; the same command goes on from here\n")
            raise KeyboardInterrupt

    # Python runs a handler only between calls into C, but it writes to this pipe at once.
    heard, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    threading.Thread(target=_exit_after_signal, args=[heard], daemon=True).start()
    earlier = signal.set_wakeup_fd(wakeup)
    try:
        for number in _SIGNALS:
            signal.signal(number, interrupt)
        yield
    finally:
        ended = True
        if interrupted:
            # In place of any other ending: libraries turn KeyboardInterrupt into errors of their own.
            # Python's own exit would wait for threads, and may end by SIGINT and not with a status.
            flush_streams()
            os._exit(INTERRUPTED)
        signal.set_wakeup_fd(earlier)
        os.close(wakeup)


def _exit_after_signal(heard: int) -> None:
    with os.fdopen(heard, "rb", buffering=0) as numbers:
        while number := numbers.read(1):
            if number[0] in _SIGNALS:
                time.sleep(CLEANUP_SECONDS)
                os._exit(INTERRUPTED)
