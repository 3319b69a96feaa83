"""Plain text, with a sentence on each line."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from umtbench.common.errors import InputError
from umtbench.common.text import decoded
from umtbench.sources.formats.request import Request

_MAX_CARRIAGE_RETURNS = 1  # A sentence may hold one by accident. More mean that they are the line ends.


def plain_lines(stream: IO[bytes], request: Request) -> Iterator[str]:
    lines = decoded(stream, request.name, blank_bad_lines=request.drop_bad_lines)
    first = list(islice(lines, 2))
    if len(first) == 1 and first[0].count("\r") > _MAX_CARRIAGE_RETURNS:
        raise InputError(
            f"{request.name} reads as one line, as its lines end in \\r alone; end them with \\n"
        )
    return chain(first, lines)
