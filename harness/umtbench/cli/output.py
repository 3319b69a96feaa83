"""Writes to the standard streams."""

import os
import sys
from collections.abc import Iterable


def show(*blocks: str) -> None:
    """Print the blocks with blank lines between them, in UTF-8 whatever the locale."""
    sys.stdout.buffer.write(("\n\n".join(blocks) + "\n").encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()


def open_closed_streams() -> None:
    """Open the null device for each stream that the shell closed, as `>&-` does.

    Otherwise a file that is opened later would get that stream's descriptor.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))


def flush_streams() -> None:
    """Flush both streams, and drop what cannot be written. A failed flush at exit would change the status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def paragraphs(texts: Iterable[str]) -> str:
    """Put each text on a line of its own, or on several if the terminal is narrower."""
    from umtbench.common.tables import one_line
    from umtbench.common.terminal import terminal_width, wrap

    return "\n".join(line for text in texts for line in wrap(one_line(text), terminal_width()))
