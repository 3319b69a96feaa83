"""Saying which BLEU signature each figure has, in a section that has several."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from umtbench.html.charts import Chart
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid
from umtbench.results.comparable import ComparableResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADING = "Signature"


def signature_entry(comparable: ComparableResults, signature: str | None) -> Entry:
    return Entry(comparable.labels[signature], kind="muted") if signature else NOT_APPLICABLE


def explained(caption: str, signatures: Sequence[str | None]) -> str:
    """The caption, with the signatures in full."""
    own = [signature for signature in dict.fromkeys(signatures) if signature]
    if len(own) > 1:
        return f"{caption} Figures of different BLEU signatures do not compare: {', '.join(own)}."
    return f"{caption} BLEU signature: {own[0]}." if own else caption


def with_signatures(comparable: ComparableResults, grid: Grid, signatures: Sequence[str | None]) -> Grid:
    """With a last column that gives each row's signature."""
    if not comparable.labels:
        return grid
    rows = [
        (labels, [*entries, signature_entry(comparable, signature)])
        for (labels, entries), signature in zip(grid.rows, signatures, strict=True)
    ]
    caption = explained(grid.caption, signatures)
    return replace(grid, caption=caption, columns=[*grid.columns, HEADING], rows=rows)


def with_signature(comparable: ComparableResults, chart: Chart, signature: str) -> Chart:
    """With the signature in the picture too, as its file may be used alone."""
    if not comparable.labels:
        return chart

    def draw(figure: "Figure") -> None:
        chart.draw(figure)
        figure.suptitle(f"BLEU signature: {signature}", size=7)

    return replace(chart, title=f"{chart.title}, {comparable.labels[signature]}", draw=draw)
