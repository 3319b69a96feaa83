"""Finding the files and addresses that a suite names, wherever they are in it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from umtbench.sources.textfile import TextFile

_ADDRESS = re.compile(r"https?://(\[[0-9a-fA-F:]+\])?[^\s\[\]/]*/.+")

_Value = TypeVar("_Value")


def local_paths_in(data: object) -> set[Path]:
    return set(find_all(Path, data))


def mark_shared_names(data: object) -> None:
    """Mark each file in `data` whose address ends in the same name as another address in `data`."""
    addresses = {text for text in find_all(str, data) if _ADDRESS.fullmatch(text)}
    for file in find_all(TextFile, data):
        file.compare_addresses(addresses)


def find_all(kind: type[_Value], data: object) -> Iterator[_Value]:
    """Every value of a type in nested models, lists and mappings. A YAML alias is not followed twice."""
    waiting, seen = [data], set()
    while waiting:
        value = waiting.pop()
        if id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, kind):
                yield value
            children = vars(value) if isinstance(value, BaseModel) else value
            if isinstance(children, dict | list | tuple):
                waiting += children.values() if isinstance(children, dict) else children
