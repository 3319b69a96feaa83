"""Labels that give the BLEU signature of each score, in a section that has several signatures."""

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


def name_signatures(caption: str, signatures: Sequence[str | None]) -> str:
    """Add the complete signatures to a caption."""
    distinct = [signature for signature in dict.fromkeys(signatures) if signature]
    if len(distinct) > 1:
        return f"{caption} Do not compare scores across these BLEU signatures: {', '.join(distinct)}."
    return f"{caption} BLEU signature: {distinct[0]}." if distinct else caption


def with_signatures(comparable: ComparableResults, grid: Grid, signatures: Sequence[str | None]) -> Grid:
    """Add a last column with each row's signature, if the section has several."""
    if not comparable.labels:
        return grid
    rows = [
        (labels, [*entries, signature_entry(comparable, signature)])
        for (labels, entries), signature in zip(grid.rows, signatures, strict=True)
    ]
    caption = name_signatures(grid.caption, signatures)
    return replace(grid, caption=caption, columns=[*grid.columns, HEADING], rows=rows)


def label_chart(comparable: ComparableResults, chart: Chart, signature: str) -> Chart:
    """Add the signature to the title and to the picture, because the SVG file may be used alone."""
    if not comparable.labels:
        return chart

    def draw(figure: "Figure") -> None:
        chart.draw(figure)
        figure.suptitle(f"BLEU signature: {signature}", size=7)

    return replace(chart, title=f"{chart.title}, {comparable.labels[signature]}", draw=draw)
