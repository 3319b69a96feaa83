"""Short SHA-256 hashes, from which the identities of jobs and cached results are made."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from pydantic_core import to_jsonable_python

from umtbench.common import locations
from umtbench.common.errors import InputError

LENGTH = 20  # Hexadecimal digits: 80 bits, so a collision is not a practical concern.


def of_values(*values: object) -> str:
    """Hash anything that can be written as JSON. The order of a mapping's keys does not count."""
    canonical = json.dumps(to_jsonable_python(values), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:LENGTH]


def of_lines(lines: Iterable[str]) -> str:
    """Hash text as `text.write_lines` would write it."""
    state = hashlib.sha256()
    for line in lines:
        state.update(f"{line}\n".encode())
    return state.hexdigest()[:LENGTH]


def of_file(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:LENGTH]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def of_own_code(*packages: str) -> str:
    """Hash the source of these packages of the harness, so that a cached result is not used after a fix."""
    hashes: list[str] = []
    for package in packages:
        sources = sorted((locations.PACKAGE / package).rglob("*.py"))
        if not sources:
            raise FileNotFoundError(f"umtbench has no package '{package}' to hash")
        hashes += map(of_file, sources)
    return of_values(hashes)
