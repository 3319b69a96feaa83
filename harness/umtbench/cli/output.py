"""The standard streams."""

import os
import sys


def show(*blocks: str) -> None:
    """Results are UTF-8 whatever the locale, like every file that the harness writes."""
    sys.stdout.buffer.write(("\n\n".join(blocks) + "\n").encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()


def open_closed_streams() -> None:
    """A stream that the shell closed, as `>&-` does, becomes the null device.

    Each gets the lowest free descriptor, which is its own. A file opened later would otherwise take it.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))


def flush_streams() -> None:
    """Write what is left, or else drop it. Python would try again at its exit, and change the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
