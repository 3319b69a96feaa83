"""The content of a table, before it is rendered or exported. It is plain text, which each format escapes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from umtbench.results.rows import COLLAPSED_BLI
from umtbench.stats.significance import show_p_value

BELOW, COLLAPSED, PARTIAL, COUNTS, SIGNIFICANT, BEST = "▼", "○", "†", "✓", "∗", "★"
LEGEND = {
    BELOW: "at least one run is at the floor: its BLEU is no higher than that of copying the source",
    COLLAPSED: f"a lexicon collapsed: its BLI is under {COLLAPSED_BLI:g}%",
    PARTIAL: "the mean leaves out seeds that failed or are pending",
    COUNTS: "the cell counts: it beats copying, or better",
    SIGNIFICANT: "significant at 5%",
    BEST: "the best point",
}

Kind = Literal["plain", "muted", "collapsed", "failed", "quoted", "yes", "partly", "no", "open", "untested"]


@dataclass(frozen=True)
class Link:
    text: str
    href: str
    """The address, relative to the site's root."""

    def __str__(self) -> str:
        return self.text


Label = str | Link


@dataclass(frozen=True)
class Entry:
    """The content of one row in one column. (The word "cell" is kept for the cells of a suite.)"""

    text: str
    value: float | None = None
    """The unrounded number, for sorting and for CSV."""
    margin: float | None = None
    decimals: int = 1
    """The number of decimals shown for the margin and the loss."""
    interval: tuple[float, float] | None = None
    """The limits of an interval that `text` shows in brackets, for CSV."""
    p_value: float | None = None
    loss: float | None = None
    """The difference from the supervised system, shown in brackets as in Marchisio et al."""
    marks: str = ""
    """Keys of LEGEND."""
    details: list[str] = field(default_factory=list)
    kind: Kind = "plain"
    href: str | None = None
    heat: float | None = None
    """The shade of the background in a heat map, from -1 to 1."""

    @property
    def aside(self) -> str:
        margin = "" if self.margin is None else f"±{self.margin:.{self.decimals}f}"
        loss = "" if self.loss is None else f"({signed(self.loss, self.decimals)})"
        p_value = "" if self.p_value is None else f"({show_p_value(self.p_value)})"
        return " ".join(part for part in (margin, loss, p_value) if part)

    @property
    def full_text(self) -> str:
        return " ".join(part for part in (self.text, self.aside, self.marks) if part)


GridRow = tuple[list[Label], list[Entry]]


@dataclass(frozen=True)
class Grid:
    title: str
    caption: str
    labels: list[str]
    """The headings of the columns that identify a row."""
    columns: Sequence[Label]
    rows: list[GridRow]
    style: Literal["figures", "words", "heat"] = "figures"

    @property
    def legend(self) -> dict[str, str]:
        used = {mark for _, entries in self.rows for entry in entries for mark in entry.marks}
        return {mark: meaning for mark, meaning in LEGEND.items() if mark in used}

    @property
    def legend_sentences(self) -> list[str]:
        return [f"{mark} {meaning}." for mark, meaning in self.legend.items()]


NOT_APPLICABLE = Entry("n/a", kind="muted")
NOT_RUN = Entry("not run", kind="muted")


def signed(value: float, decimals: int = 1) -> str:
    return f"{value:+z.{decimals}f}".replace("-", "−")


def number_entry(value: float | None, kind: Kind = "plain", digits: int = 1) -> Entry:
    return NOT_APPLICABLE if value is None else Entry(f"{value:,.{digits}f}", value, kind=kind)
