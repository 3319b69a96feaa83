"""The check that texts can be compared line by line. sacreBLEU's API would truncate them silently."""

from collections.abc import Sequence

from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.language.normalization import normalized

NamedLines = tuple[str, Sequence[str]]


def check_aligned(outputs: Sequence[NamedLines], references: Sequence[NamedLines]) -> None:
    """Raise InputError unless there is a reference, and every text has the same, positive number of lines."""
    if not references:
        raise InputError("no reference to score against; give at least one")
    texts = [*references, *outputs]
    first_name, first = texts[0]
    expected = counted(len(first), "line")
    for name, lines in texts:
        if isinstance(lines, str):
            raise InputError(f"{name} is one string; give a list of lines, and one such list per reference")
        if not lines:
            raise InputError(f"{name} is empty; it needs one line for each test sentence")
        if len(lines) != len(first):
            raise InputError(
                f"{name} has {counted(len(lines), 'line')} but {first_name} has {expected}; "
                "each needs one line for each test sentence, in the same order"
            )
    for name, lines in references:
        if not any(line.strip() for line in lines):
            raise InputError(f"{name} has only blank lines, so nothing can be scored against it")


def name_references(references: Sequence[Sequence[str]]) -> list[NamedLines]:
    return [(f"reference {number}", lines) for number, lines in enumerate(references, 1)]


def lines_without_reference(references: Sequence[Sequence[str]]) -> list[int]:
    """The positions at which every reference is blank."""
    return [
        n for n, lines in enumerate(zip(*references, strict=True)) if not normalized("".join(lines)).strip()
    ]
