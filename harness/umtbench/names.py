"""Messages for a name that was not found."""

import difflib
from collections.abc import Iterable


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and give the nearest match or else the choices."""
    choices = sorted(set(known))
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return f"unknown {kind} '{name}'; did you mean '{nearest[0]}'?"
    return f"unknown {kind} '{name}'; " + (
        f"choose from {', '.join(choices)}" if choices else "there are none"
    )
