"""Standard output."""

import sys


def show(*blocks: str) -> None:
    """Results are UTF-8 whatever the locale, like every file that the harness writes."""
    sys.stdout.buffer.write(("\n\n".join(blocks) + "\n").encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()
