"""Removes secrets from a command's log, because a command may print its environment and logs are stored."""

import os
from collections.abc import Mapping
from pathlib import Path

# A shorter value would also match ordinary text.
_SHORTEST_SECRET = 4


def redacted(content: bytes, secrets: Mapping[str, str]) -> bytes:
    """Replace each secret's value with its name."""
    for name, value in sorted(secrets.items(), key=lambda item: -len(item[1])):
        if len(value) >= _SHORTEST_SECRET:
            content = content.replace(os.fsencode(value), os.fsencode(f"[{name}]"))
    return content


def redact_file(path: Path, secrets: Mapping[str, str]) -> None:
    if secrets and path.is_file() and not path.is_symlink():
        content = path.read_bytes()
        if (cleaned := redacted(content, secrets)) != content:
            path.write_bytes(cleaned)
