"""Draws charts as SVG, with real text, and with axes and labels in the colour of the page's text."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lxml import etree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEXT_COLOUR = "#010203"
"""A placeholder that `as_svg` replaces with the page's text colour. That is black in a separate file."""
# Okabe and Ito's colours, without yellow and black. Series also differ in marker and line style.
COLOURS = ("#1f83c4", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c")
_MARKERS = "os^DvP*X"
_DASHES = ("-", "--", "-.")
_STYLE: dict[Any, Any] = {
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], TEXT_COLOUR
    ),
    **dict.fromkeys(["figure.facecolor", "figure.edgecolor", "axes.facecolor"], "none"),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.alpha": 0.15,
    "grid.color": TEXT_COLOUR,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    inches: tuple[float, float]
    draw: Callable[["Figure"], None]


def series_style(number: int) -> dict[str, Any]:
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": _DASHES[number % len(_DASHES)],
    }


def as_svg(chart: Chart, name: str) -> str:
    """Return the chart as SVG. `name` makes its element ids differ from those of other charts on a page."""
    from matplotlib import style
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure

    stream = io.BytesIO()
    with style.context([_STYLE | {"svg.hashsalt": name}], after_reset=True), warnings.catch_warnings():
        # The browser's fonts draw the text, so a missing glyph is harmless. Overlong labels are still drawn.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout")
        figure = Figure(chart.inches, layout="constrained")
        chart.draw(figure)
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        # `savefig` would draw the figure twice.
        FigureCanvasSVG(figure).print_svg(stream, metadata=metadata)  # type: ignore[no-untyped-call]
    root = etree.fromstring(stream.getvalue())
    for element in root.iter("{*}*"):
        if element.tag.endswith("}g"):
            element.attrib.pop("id", "")
        if css := element.get("style"):
            element.set("style", css.replace(TEXT_COLOUR, "currentColor"))
    root.set("fill", "currentColor")
    root.set("role", "img")
    root.set("aria-label", chart.title)
    return etree.tostring(root, encoding="unicode")
