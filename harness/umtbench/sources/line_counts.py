"""The numbers of lines of files that should be aligned."""

from collections.abc import Iterable

from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.sources.formats.recognition import FAIRSEQ_COLUMNS
from umtbench.sources.formats.request import Segment


def filled_length(items: Iterable[str | Segment]) -> int:
    """The number of lines, without the blank ones at the end."""
    return max((n for n, item in enumerate(items, 1) if isinstance(item, Segment) or item.strip()), default=0)


def different_counts(first: object, count: int, second: object, other: int, line: str = "") -> InputError:
    hint = "; of fairseq's output, keep the text of the D- lines" if FAIRSEQ_COLUMNS.match(line) else ""
    return InputError(
        f"{first} has {counted(count, 'line')} but {second} has {counted(other, 'line')}; "
        f"aligned files need the same number, in the same order{hint}"
    )
