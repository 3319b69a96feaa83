"""The report's tables, before they are drawn. They hold plain text, which the template escapes."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Entry:
    text: str
    aside: str = ""
    """Set beside the text, as the paper sets the loss against supervised."""
    details: list[str] = field(default_factory=list)
    kind: Literal["plain", "muted", "collapsed", "failed"] = "plain"
    value: float | None = None
    """Drawn as a bar."""


@dataclass(frozen=True)
class Grid:
    title: str
    caption: str
    labels: list[str]
    """The headings of the columns that name a row."""
    columns: list[str]
    rows: list[tuple[list[str], list[Entry]]]

    @property
    def largest(self) -> float:
        return max((entry.value or 0 for _, entries in self.rows for entry in entries), default=0)


NOT_APPLICABLE = Entry("n/a", kind="muted")
NOT_RUN = Entry("not run", kind="muted")
