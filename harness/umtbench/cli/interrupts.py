"""Makes Ctrl-C and SIGTERM end a command quickly, whatever it is doing."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from umtbench.cli.output import flush_streams

INTERRUPTED = 130
CLEANUP_SECONDS = 1.5
_WAKING_SECONDS = 0.1

# SIGINT needs a handler too, because a shell starts background commands with it ignored.
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def ending_on_interrupt() -> Iterator[None]:
    """A signal raises KeyboardInterrupt in the block, and the process ends with status 130.

    If cleaning up takes over CLEANUP_SECONDS, the process exits at once. That loses nothing: files are
    written atomically, and separate processes remove the running commands and containers.
    """
    interrupted = ended = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        # A second signal must not interrupt the cleanup.
        if not (interrupted or ended):
            interrupted = True
            # Python would print a KeyboardInterrupt that arrives inside a `__del__`.
            sys.unraisablehook = lambda _: None
            with suppress(OSError):
                os.write(2, b"interrupted; the same command goes on from here\n")
            raise KeyboardInterrupt

    # Python runs a handler only between calls into C, but it writes to this pipe at once.
    signal_pipe, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    arguments = signal_pipe, threading.get_ident(), lambda: interrupted
    threading.Thread(target=_exit_after_signal, args=arguments, daemon=True).start()
    previous_wakeup = signal.set_wakeup_fd(wakeup)
    try:
        for number in _SIGNALS:
            signal.signal(number, interrupt)
        yield
    finally:
        ended = True
        if interrupted:
            # Exit here whatever was raised, because libraries turn KeyboardInterrupt into other errors.
            # A normal exit would wait for threads, and might end by SIGINT instead of with a status.
            flush_streams()
            os._exit(INTERRUPTED)
        signal.set_wakeup_fd(previous_wakeup)
        os.close(wakeup)


def _exit_after_signal(signal_pipe: int, main_thread: int, is_handled: Callable[[], bool]) -> None:
    with os.fdopen(signal_pipe, "rb", buffering=0) as numbers:
        while number := numbers.read(1):
            if number[0] in _SIGNALS:
                time.sleep(_WAKING_SECONDS)
                # A signal does not end a wait if it came just before that wait, or to another thread.
                if not is_handled():
                    signal.pthread_kill(main_thread, number[0])
                time.sleep(CLEANUP_SECONDS - _WAKING_SECONDS)
                os._exit(INTERRUPTED)
