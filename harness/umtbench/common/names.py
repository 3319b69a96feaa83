"""Puts names into messages."""

import difflib
import os
from collections.abc import Iterable, Sequence


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and give the nearest match or else the choices."""
    choices = sorted(set(known))
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return f"unknown {kind} '{name}'; did you mean '{nearest[0]}'?"
    hint = f"choose from {', '.join(choices)}" if choices else "there are none"
    return f"unknown {kind} '{name}'; {hint}"


def listed(items: Sequence[str], most: int = 3) -> str:
    """Join the items, as in `a, b, c, and 5 more`."""
    return ", ".join(items[:most]) + (f", and {len(items) - most:,} more" if len(items) > most else "")


def escaped(name: str) -> str:
    """Return a path or an argument with each byte that is not UTF-8 written as in `\\xe9`."""
    return os.fsencode(name).decode(errors="backslashreplace")
