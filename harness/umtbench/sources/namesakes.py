"""Finding the addresses in a suite that have the same last part."""

import re
from collections.abc import Iterator

from pydantic import BaseModel

from umtbench.sources.textfile import TextFile

_ADDRESS = re.compile(r"https?://(\[[0-9a-fA-F:]+\])?[^\s\[\]/]*/.+")


def mark_namesakes(suite: BaseModel, written: object) -> None:
    """Tell each of the suite's files of its other addresses, and of all those in the YAML data `written`."""
    addresses = {text for text in strings_in([suite, written]) if _ADDRESS.fullmatch(text)}
    for part in _parts(suite, set()):
        if isinstance(part, TextFile):
            part.compare_addresses(addresses)


def strings_in(data: object) -> set[str]:
    return {part for part in _parts(data, set()) if isinstance(part, str)}


def _parts(data: object, seen: set[int]) -> Iterator[object]:
    """It, and everything within it. What a YAML alias repeats comes once."""
    if id(data) in seen:
        return
    seen.add(id(data))
    yield data
    values = vars(data) if isinstance(data, BaseModel) else data
    if isinstance(values, dict | list | tuple):
        for value in values.values() if isinstance(values, dict) else values:
            yield from _parts(value, seen)
