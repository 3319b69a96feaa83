"""Messages for a name that was not found."""

import difflib
import os
from collections.abc import Iterable, Sequence


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and give the nearest match or else the choices."""
    choices = sorted(set(known))
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return f"unknown {kind} '{name}'; did you mean '{nearest[0]}'?"
    return f"unknown {kind} '{name}'; " + (
        f"choose from {', '.join(choices)}" if choices else "there are none"
    )


def listed(items: Sequence[str], most: int = 3) -> str:
    """For example `a, b, c, and 5 more`."""
    return ", ".join(items[:most]) + (f", and {len(items) - most:,} more" if len(items) > most else "")


def escaped(name: str) -> str:
    """A file's name as text that can be stored, though its bytes may not be UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
