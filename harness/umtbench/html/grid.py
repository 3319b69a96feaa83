"""Tables, before they are drawn or exported. They hold plain text, which each format escapes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

BELOW, PARTIAL, CLEARED, SIGNIFICANT = "▼", "†", "✓", "∗"
LEGEND = {
    BELOW: "at least one run collapsed",
    PARTIAL: "the mean leaves out seeds that failed or are pending",
    CLEARED: "cleared",
    SIGNIFICANT: "significant at 5%",
}

Kind = Literal["plain", "muted", "collapsed", "failed", "quoted", "yes", "partly", "no", "open", "untested"]


@dataclass(frozen=True)
class Link:
    text: str
    href: str
    """From the site's root."""

    def __str__(self) -> str:
        return self.text


Label = str | Link


@dataclass(frozen=True)
class Entry:
    text: str
    value: float | None = None
    """The figure, not rounded: for sorting, and for CSV."""
    margin: float | None = None
    interval: tuple[float, float] | None = None
    """For CSV, where the text shows one that is not given by a margin."""
    p_value: float | None = None
    loss: float | None = None
    """Set beside the text, as the paper sets the loss against supervised."""
    marks: str = ""
    """Keys of LEGEND."""
    details: list[str] = field(default_factory=list)
    kind: Kind = "plain"
    href: str | None = None
    heat: float | None = None
    """From -1 to 1: the strength of its background."""

    @property
    def aside(self) -> str:
        margin = "" if self.margin is None else f"±{self.margin:.1f}"
        loss = "" if self.loss is None else f"({signed(self.loss)})"
        p_value = "" if self.p_value is None else f"({chance(self.p_value)})"
        return " ".join(filter(None, [margin, loss, p_value]))


GridRow = tuple[list[Label], list[Entry]]


@dataclass(frozen=True)
class Grid:
    title: str
    caption: str
    labels: list[str]
    """The headings of the columns that name a row."""
    columns: Sequence[Label]
    rows: list[GridRow]
    style: Literal["figures", "words", "heat"] = "figures"

    @property
    def legend(self) -> dict[str, str]:
        used = {mark for _, entries in self.rows for entry in entries for mark in entry.marks}
        return {mark: meaning for mark, meaning in LEGEND.items() if mark in used}


NOT_APPLICABLE = Entry("n/a", kind="muted")
NOT_RUN = Entry("not run", kind="muted")


def chance(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def signed(value: float) -> str:
    return f"{value:+z.1f}".replace("-", "−")


def figure(value: float | None, kind: Kind = "plain", digits: int = 1) -> Entry:
    return NOT_APPLICABLE if value is None else Entry(f"{value:,.{digits}f}", value, kind=kind)
