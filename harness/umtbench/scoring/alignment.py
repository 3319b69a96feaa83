"""Refusal of texts that cannot be compared line by line, which sacreBLEU's API would truncate silently."""

from collections.abc import Sequence

from umtbench.common.errors import InputError

Named = tuple[str, Sequence[str]]


def check_aligned(outputs: Sequence[Named], references: Sequence[Named]) -> None:
    """Raise unless there is a reference, and every text has the same, positive number of lines."""
    if not references:
        raise InputError("no reference to score against; give at least one")
    texts = [*references, *outputs]
    first_name, first = texts[0]
    for name, lines in texts:
        if isinstance(lines, str):
            raise InputError(f"{name} is one string; give a list of lines, and one such list a reference")
        if not lines:
            raise InputError(f"{name} is empty; it needs one line for each test sentence")
        if len(lines) != len(first):
            raise InputError(
                f"{name} has {_count(lines)} but {first_name} has {_count(first)}; "
                "each needs one line for each test sentence, in the same order"
            )
    for name, lines in references:
        if not any(line.strip() for line in lines):
            raise InputError(f"{name} has only blank lines, so nothing can be scored against it")


def numbered(references: Sequence[Sequence[str]]) -> list[Named]:
    """Names for references that did not come from files."""
    return [(f"reference {number}", lines) for number, lines in enumerate(references, 1)]


def _count(lines: Sequence[str]) -> str:
    return "1 line" if len(lines) == 1 else f"{len(lines)} lines"
